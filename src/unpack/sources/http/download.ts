import { createHash } from "node:crypto";
import { Failure, invalidSource } from "../../../api/failure.ts";
import { type ExactHttp, type HttpSource, MAX_VALIDATOR_LENGTH } from "../../../api/sources/http.ts";
import { quietUntil } from "../../../http/retry.ts";
import type { Reply, Transport } from "../../../http/transport.ts";
import { credentialsLeftBehind, credentialsRefused, readAuthSecret } from "../auth-secret.ts";
import { decompress } from "../../tar/decompress.ts";
import type { Context } from "../../unpacker.ts";

const HEAD_BYTES = 512;

export type Validators = Pick<ExactHttp, "etag" | "lastModified">;

export interface Download extends Validators {
  sha256: string;
}

export interface DownloadOptions {
  transport: Transport;
  context: Context;
  /** An earlier download, which is given back when the server says that nothing has changed since. */
  since?: Download;
  write?: (chunk: Uint8Array) => Promise<void>;
}

/** A query may hold a signature, so messages leave it out. */
export function describeUrl(url: string): string {
  return url.replace(/\?.*/, "");
}

export async function download(source: HttpSource, options: DownloadOptions): Promise<Download> {
  const { transport, context, since, write } = options;
  const url = parseUrl(source.url);
  const conditions = conditionsOf(since);
  // Some servers call a .gz file's own compression an encoding, and undoing that would change its hash.
  const mayEncode = !/\.t?gz$/.test(url.pathname);
  const reply = await transport.send({
    url,
    headers: { "accept-encoding": mayEncode ? "gzip" : "identity", ...conditions },
    authorization: await authorizationOf(source, context),
    signal: context.signal,
  });
  if (reply.status !== 200) {
    await reply.discard();
    if (reply.status === 304 && since && conditions) return since;
    throw refusal(source, reply);
  }

  const subject = describeUrl(source.url);
  const isEncoded = mayEncode && reply.header("content-encoding") === "gzip";
  const body = isEncoded ? decoded(reply.body, subject, context) : reply.body;
  const hash = createHash("sha256");
  for await (const chunk of checked(body, subject, context)) {
    hash.update(chunk);
    await write?.(chunk);
  }
  return { sha256: hash.digest("hex"), ...validatorsOf(reply) };
}

function parseUrl(text: string): URL {
  if (URL.canParse(text)) return new URL(text);
  const message = `${describeUrl(text)} has a host or a port that cannot exist; fix the URL`;
  throw invalidSource(message);
}

function conditionsOf({ etag, lastModified }: Validators = {}): Record<string, string> | undefined {
  if (etag) return { "if-none-match": etag };
  return lastModified ? { "if-modified-since": lastModified } : undefined;
}

function validatorsOf(reply: Reply): Validators {
  const [etag, lastModified] = [reply.header("etag"), reply.header("last-modified")];
  if (etag && etag.length <= MAX_VALIDATOR_LENGTH) return { etag };
  // A date counts whole seconds, so it tells nothing of a file that may yet change again within the same one.
  const isSettled = Date.parse(lastModified ?? "") < Date.parse(reply.header("date") ?? "");
  return lastModified && isSettled && lastModified.length <= MAX_VALIDATOR_LENGTH ? { lastModified } : {};
}

async function authorizationOf({ authSecret }: HttpSource, context: Context): Promise<string | undefined> {
  if (authSecret === undefined) return undefined;
  const secret = await readAuthSecret(authSecret, context);
  const [token, username, password] = ["token", "username", "password"].map((key) => secret.line(key));
  if (token) return `Bearer ${token}`;
  if (!username && !password) throw secret.lacks("token, and no username and password");
  return `Basic ${Buffer.from(`${username ?? ""}:${password ?? ""}`).toString("base64")}`;
}

function refusal(source: HttpSource, reply: Reply): Failure {
  const { status, url } = reply;
  const subject = describeUrl(source.url);
  if (status === 401 || status === 403) {
    const isElsewhere = url.origin !== new URL(source.url).origin;
    return source.authSecret && isElsewhere ? credentialsLeftBehind(subject) : credentialsRefused(subject, source);
  }
  const options = { retry: "withBackoff", notBefore: quietUntil(reply) } as const;
  return status === 404 || status === 410
    ? new Failure("NotFound", `${subject} does not exist (status ${status}); check the URL`, options)
    : new Failure("SourceUnavailable", `${subject} answered with status ${status}; check the server`, options);
}

/** A damaged encoding is the fault of one transfer, not of the file, so it is worth another try. */
async function* decoded(body: Reply["body"], subject: string, { install }: Context): AsyncGenerator<Uint8Array> {
  try {
    yield* decompress(body, { subject, limits: install.limits });
  } catch (cause) {
    if (!(cause instanceof Failure && cause.reason === "InvalidSource")) throw cause;
    const message = `${subject} sent a damaged gzip encoding; check the server`;
    throw new Failure("SourceUnavailable", message, { retry: "withBackoff", cause });
  }
}

async function* checked(
  body: AsyncIterable<Uint8Array>,
  subject: string,
  context: Context,
): AsyncGenerator<Uint8Array> {
  const { unpackedBytes } = context.install.limits;
  let head = "";
  let bytes = 0;
  for await (const chunk of body) {
    if (bytes < HEAD_BYTES) head += Buffer.from(chunk.subarray(0, HEAD_BYTES)).toString();
    if (bytes < HEAD_BYTES && /^\s*<[!?a-z]/i.test(head)) {
      const message = `${subject} answered with an HTML page, perhaps a login page, instead of a catalog; check the URL and authSecret`;
      throw new Failure("InvalidSource", message, { retry: "withBackoff" });
    }
    bytes += chunk.length;
    if (bytes > unpackedBytes) {
      const message = `${subject} is larger than ${unpackedBytes} bytes; raise --max-unpacked-bytes`;
      throw new Failure("LimitExceeded", message, { retry: "onChange" });
    }
    yield chunk;
  }
}
