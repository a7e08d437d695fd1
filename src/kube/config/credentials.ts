import { readFile } from "node:fs/promises";
import { runPlugin } from "./exec.ts";
import { type ClusterEntry, dataOrFile, type UserEntry } from "./files.ts";
import { type Login, oidcToken } from "./oidc.ts";

/** A token file is replaced long before its token expires. */
const TOKEN_FILE_MS = 60_000;

export interface Credential {
  authorization?: string;
  cert?: string;
  key?: string;
  expiresAt?: number;
}

/** Keeps a credential until it expires or is refused. Callers share one renewal, which may be a prompt. */
export class Credentials {
  readonly #obtain: () => Promise<Credential>;
  #known: Credential | undefined;
  #renewal: Promise<Credential> | undefined;

  constructor(obtain: () => Promise<Credential>) {
    this.#obtain = obtain;
  }

  async current(): Promise<Credential> {
    if (this.#known && Date.now() < (this.#known.expiresAt ?? Number.POSITIVE_INFINITY)) return this.#known;
    this.#renewal ??= this.#obtain().finally(() => (this.#renewal = undefined));
    return (this.#known = await this.#renewal);
  }

  /** Gives whether there is another one to try. */
  async replace(refused: Credential): Promise<boolean> {
    if (this.#known === refused) this.#known = undefined;
    const next = await this.current();
    return next.authorization !== refused.authorization || next.cert !== refused.cert;
  }
}

/** A pod's own account has no `login`. */
export function credentialsOf(
  user: UserEntry,
  cluster: ClusterEntry,
  login: Login | undefined,
  env: NodeJS.ProcessEnv,
): Credentials {
  const { token, tokenFile, username, password = "", exec, "auth-provider": provider } = user;
  if (provider && provider.name !== "oidc") {
    throw new Error(`the auth-provider "${provider.name}" is not supported, here or in kubectl; use an exec plugin`);
  }
  const cert = dataOrFile(user["client-certificate-data"], user["client-certificate"]);
  const key = dataOrFile(user["client-key-data"], user["client-key"]);

  async function obtain(): Promise<Credential> {
    if (tokenFile) {
      const read = await readFile(tokenFile, "utf8").catch((error: unknown) => token ?? Promise.reject(error));
      return { authorization: `Bearer ${read.trim()}`, expiresAt: Date.now() + TOKEN_FILE_MS };
    }
    if (token) return { authorization: `Bearer ${token}` };
    if (username) return { authorization: `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}` };
    if (provider && login) return oidcToken(provider.config?.["id-token"] ?? "", login, env);
    return exec && !cert ? runPlugin(exec, cluster, env) : {};
  }
  return new Credentials(async () => ({ cert, key, ...(await obtain()) }));
}
