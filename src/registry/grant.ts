import * as z from "zod";
import { Failure } from "../api/failure.ts";
import { parseJson, readAtMost } from "../http/body.ts";
import type { Challenge } from "./challenge.ts";
import type { Credential } from "./docker-config.ts";
import { unexpectedStatus } from "../http/retry.ts";
import type { Reply, Request } from "../http/transport.ts";

const MAX_TOKEN_REPLY_BYTES = 2 ** 20;
/** The token protocol's default, and its minimum. */
const DEFAULT_TOKEN_SECONDS = 60;
const USED_SHARE_OF_LIFETIME = 0.9;
/** OAuth 2 answers a bad refresh token with 400. */
const REFUSALS = new Set([400, 401, 403]);

/** An Authorization header, and the time at which to get a new one. */
export interface Grant {
  authorization: string;
  renewAt: number;
}

export interface GrantRequest {
  challenge: Challenge;
  /** Empty for anonymous access. */
  credential: Credential;
  registry: URL;
  repository: string;
  send: (request: Omit<Request, "signal">) => Promise<Reply>;
}

const token = z.string().regex(/^[\x21-\x7e]*$/);
const tokenReply = z.object({
  token: token.nullish(),
  access_token: token.nullish(),
  expires_in: z.number().positive().catch(DEFAULT_TOKEN_SECONDS),
});

/** Answers a challenge. Undefined when the credential cannot, or the token service refuses it. */
export async function requestGrant(request: GrantRequest): Promise<Grant | undefined> {
  const { challenge, credential, registry, repository, send } = request;
  if (credential.registryToken) return lasting(`Bearer ${credential.registryToken.trim()}`);
  if (challenge.scheme === "basic") return lasting(basic(credential));

  const realm = realmOf(challenge.realm, registry);
  const scopes = new Set([`repository:${repository}:pull`, ...(challenge.scope?.match(/\S+/g) ?? [])]);
  const reply = await send(tokenRequest(realm, challenge.service, [...scopes], credential));
  if (reply.status === 200) return readToken(reply);
  await reply.discard();
  if (REFUSALS.has(reply.status)) return undefined;
  throw unexpectedStatus(reply, `a token for ${repository}`);
}

function lasting(authorization: string | undefined): Grant | undefined {
  return authorization === undefined ? undefined : { authorization, renewAt: Number.POSITIVE_INFINITY };
}

function basic({ username = "", password = "" }: Credential): string | undefined {
  return username || password ? `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}` : undefined;
}

/** The realm may be any host, as Docker Hub's is, but never a less protected one. */
function realmOf(realm: string, registry: URL): URL {
  const url = URL.parse(realm, registry.href);
  if (url?.protocol === "https:" || url?.protocol === registry.protocol) return url;
  const message = `${registry.host} names a token service that is not an HTTPS URL, so no credentials were sent; check the registry's configuration`;
  throw new Failure("SourceUnavailable", message, { retry: "withBackoff" });
}

function tokenRequest(
  realm: URL,
  service: string | undefined,
  scopes: string[],
  credential: Credential,
): Omit<Request, "signal"> {
  if (credential.identityToken) {
    const form = new URLSearchParams({
      grant_type: "refresh_token",
      refresh_token: credential.identityToken,
      client_id: "catalog-unpacker",
      scope: scopes.join(" "),
      ...(service && { service }),
    });
    const headers = { "content-type": "application/x-www-form-urlencoded" };
    return { url: realm, method: "POST", headers, body: form.toString() };
  }
  const url = new URL(realm);
  if (service) url.searchParams.set("service", service);
  for (const scope of scopes) url.searchParams.append("scope", scope);
  return { url, authorization: basic(credential) };
}

async function readToken(reply: Reply): Promise<Grant> {
  const body = await readAtMost(reply.body, MAX_TOKEN_REPLY_BYTES);
  const answer = body && parseJson(tokenReply, body);
  const value = answer?.token || answer?.access_token;
  if (!answer || !value) {
    const message = `the token service at ${reply.url.host} answered without a token; check the registry and any proxy before it`;
    throw new Failure("SourceUnavailable", message, { retry: "withBackoff" });
  }
  return { authorization: `Bearer ${value}`, renewAt: Date.now() + answer.expires_in * 1000 * USED_SHARE_OF_LIFETIME };
}
