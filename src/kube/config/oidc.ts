import { json } from "node:stream/consumers";
import * as z from "zod";
import { messageOf } from "../../api/failure.ts";
import { HttpClient, type Outgoing } from "../../http/client.ts";
import { proxyFor } from "../../http/proxy.ts";
import { systemRoots } from "../../http/roots.ts";
import { dataOrFile } from "./files.ts";

const EXPIRY_MARGIN_MS = 10_000;
const TIMEOUT_MS = 15_000;

const discovery = z.object({ token_endpoint: z.url() });
const grant = z.object({ id_token: z.string(), refresh_token: z.string().optional() });

/** The `oidc` auth-provider. A refreshed token is kept in memory: only kubectl writes to a kubeconfig. */
export function oidcToken(
  config: Record<string, string | undefined>,
  env: NodeJS.ProcessEnv,
): () => Promise<{ authorization: string; expiresAt: number }> {
  let { "id-token": idToken = "", "refresh-token": refreshToken = "" } = config;

  async function ask(address: string, request: Partial<Outgoing> = {}): Promise<unknown> {
    const url = new URL(address);
    const ca = dataOrFile(config["idp-certificate-authority-data"], config["idp-certificate-authority"]);
    const route = { tls: { ca: ca ?? systemRoots(env) }, proxy: proxyFor(url, env) };
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const response = await new HttpClient({ idleMs: 0 }).send({ url, ...route, signal, ...request });
    if (response.statusCode === 200) return json(response);
    throw new Error(`${url.host} answered HTTP ${response.resume().statusCode}`);
  }

  async function refresh(): Promise<void> {
    const { "idp-issuer-url": issuer, "client-id": client_id = "", "client-secret": client_secret } = config;
    if (!issuer || !refreshToken) throw new Error("there is no refresh-token or no idp-issuer-url");
    const { token_endpoint } = discovery.parse(
      await ask(`${issuer.replace(/\/$/, "")}/.well-known/openid-configuration`),
    );
    const form = {
      grant_type: "refresh_token",
      refresh_token: refreshToken,
      client_id,
      ...(client_secret && { client_secret }),
    };
    const headers = { "content-type": "application/x-www-form-urlencoded" };
    const granted = grant.parse(
      await ask(token_endpoint, { method: "POST", headers, body: String(new URLSearchParams(form)) }),
    );
    [idToken, refreshToken] = [granted.id_token, granted.refresh_token ?? refreshToken];
  }

  return async () => {
    if (expiryOf(idToken) <= Date.now()) {
      await refresh().catch((error: unknown) => {
        throw new Error(`the oidc id-token has expired and cannot be refreshed: ${messageOf(error)}; log in again`);
      });
    }
    return { authorization: `Bearer ${idToken}`, expiresAt: expiryOf(idToken) };
  };
}

function expiryOf(jwt: string): number {
  const [, seconds = 0] = /"exp":\s*(\d+)/.exec(Buffer.from(jwt.split(".")[1] ?? "", "base64url").toString()) ?? [];
  return Number(seconds) * 1000 - EXPIRY_MARGIN_MS;
}
