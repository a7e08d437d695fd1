import { hashOf } from "../runtime/hash.ts";
import { LRUCache } from "lru-cache";
import type { Login } from "./login.ts";
import type { RepositoryName } from "./reference.ts";
import { Session } from "./session.ts";
import { Transport, type TransportOptions } from "../http/transport.ts";

const MAX_SESSIONS = 1000;
/** Each may hold a parsed copy of the system's roots. */
const MAX_TRANSPORTS = 16;

export interface Access extends TransportOptions {
  plainHTTP: boolean;
  logins: Login[];
}

/** Keeps tokens and connections between calls. Only callers with the very same logins and trust share a session. */
export class Sessions {
  readonly #sessions = new LRUCache<string, Session>({ max: MAX_SESSIONS });
  readonly #transports = new LRUCache<string, Transport>({ max: MAX_TRANSPORTS });

  open({ host, path }: RepositoryName, { plainHTTP, logins, ...network }: Access): Session {
    const networkKey = hashOf(network);
    return remembered(this.#sessions, hashOf(host, path, plainHTTP, logins, networkKey), () => {
      const transport = remembered(this.#transports, networkKey, () => new Transport(network));
      return new Session({ host, path }, { plainHTTP, logins, transport });
    });
  }
}

function remembered<T extends object>(cache: LRUCache<string, T>, key: string, create: () => T): T {
  const value = cache.get(key) ?? create();
  cache.set(key, value);
  return value;
}
