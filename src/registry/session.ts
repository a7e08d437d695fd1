import { complaintOf, RetryingTransport } from "../http/retry.ts";
import type { Reply, Request, Transport } from "../http/transport.ts";
import { type Challenge, parseChallenge } from "./challenge.ts";
import { type Grant, requestGrant } from "./grant.ts";
import { type Call, credentialOf, type Declined, describeLogin, type Login } from "./login.ts";
import { apiHost, type RepositoryName } from "./reference.ts";

export type RegistryRequest = Pick<Request, "url" | "method" | "headers" | "allowDowngrade" | "mayBeSlow">;

/** No login gave access. `reasons` has a clause for each that was tried. */
export interface Denial {
  status: number;
  reasons: string[];
  /** The registry's own words. */
  complaint: string;
}

/**
 * Access to one repository with one list of logins. It remembers the challenge and what answered it, so that a later
 * request is a single exchange.
 */
export class Session {
  readonly name: RepositoryName;
  /** The repository's root in the API. */
  readonly url: URL;
  readonly #transport: RetryingTransport;
  readonly #logins: Login[];
  #challenge: Challenge | undefined;
  #current: (Grant & { login: Login | undefined }) | undefined;

  constructor(name: RepositoryName, options: { plainHTTP: boolean; logins: Login[]; transport: Transport }) {
    this.name = name;
    this.url = new URL(`${options.plainHTTP ? "http" : "https"}://${apiHost(name.host)}/v2/${name.path}/`);
    this.#transport = new RetryingTransport(options.transport);
    this.#logins = options.logins;
  }

  async send(request: RegistryRequest, call: Call): Promise<Reply | Denial> {
    const current = this.#current;
    if (!current || Date.now() < current.renewAt) {
      const reply = await this.#sendWith(current, request, call);
      // Some registries tell a stranger that nothing is there.
      const mayBeHidden = reply.status === 404 && !current && this.#hasCredentials();
      if (!this.#refuses(reply) && !mayBeHidden) return reply;
      const complaint = await complaintOf(reply);
      this.#challenge = challengeOf(reply) ?? this.#challenge ?? (await this.#askForChallenge(call));
      if (!this.#challenge && !mayBeHidden)
        return { status: reply.status, reasons: ["it offers no Basic or Bearer login"], complaint };
    }
    return this.#logIn(request, call);
  }

  /** Tries the login that worked last, then the others in order, then none: a stale password need not stop a public pull. */
  async #logIn(request: RegistryRequest, call: Call): Promise<Reply | Denial> {
    const last = this.#current;
    const reasons = new Map<Login | undefined, string>();
    let [status, complaint] = [401, ""];
    let notFound: Reply | undefined;
    for (const login of [...new Set(last?.login ? [last.login, ...this.#logins] : this.#logins), undefined]) {
      if (!login && notFound) break;
      const grant = await this.#grantFor(login, call);
      if (login) reasons.set(login, grant && "declined" in grant ? grant.declined : refused(login));
      if (!grant || "declined" in grant) continue;

      const reply = await this.#sendWith(grant, request, call);
      // Some registries answer 404 for what a login may not see.
      const isProven = last !== undefined && login === last.login;
      const mayBeHidden = reply.status === 404 && !isProven && (login !== undefined || this.#hasCredentials());
      if (!this.#refuses(reply) && !mayBeHidden) {
        this.#current = { ...grant, login };
        return reply;
      }
      complaint = await complaintOf(reply);
      if (!mayBeHidden) status = reply.status;
      else if (login) notFound = reply;
    }
    return (
      notFound ?? {
        status,
        complaint,
        reasons: [...new Set(this.#logins.flatMap((login) => reasons.get(login) ?? []))],
      }
    );
  }

  /** A helper is asked on the chance that it has some; a stored credential was meant for this repository. */
  #hasCredentials(): boolean {
    return this.#logins.some((login) => "credential" in login);
  }

  async #grantFor(login: Login | undefined, call: Call): Promise<Grant | Declined | undefined> {
    const credential = login ? await credentialOf(login, this.name.host, call) : {};
    if ("declined" in credential) return credential;
    return requestGrant({
      challenge: this.#challenge ?? { scheme: "basic" },
      credential,
      registry: this.url,
      repository: this.name.path,
      send: (request) => this.#transport.send({ ...request, signal: call.signal }),
    });
  }

  /** A registry that answers a stranger with a bare 403 still says at its root how to log in. */
  async #askForChallenge(call: Call): Promise<Challenge | undefined> {
    const reply = await this.#sendWith(undefined, { url: new URL("/v2/", this.url) }, call);
    await reply.discard();
    return this.#refuses(reply) ? challengeOf(reply) : undefined;
  }

  #sendWith(grant: Grant | undefined, request: RegistryRequest, { signal }: Call): Promise<Reply> {
    return this.#transport.send({ ...request, authorization: grant?.authorization, signal });
  }

  /** A challenge from where a redirect led is never answered, or that host could collect the credentials. */
  #refuses({ status, url }: Reply): boolean {
    return (status === 401 || status === 403) && url.origin === this.url.origin;
  }
}

function challengeOf(reply: Reply): Challenge | undefined {
  return parseChallenge(reply.header("www-authenticate"));
}

function refused(login: Login): string {
  return `it did not accept the credentials from ${describeLogin(login)}`;
}
