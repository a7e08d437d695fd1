import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import { pipeline } from "node:stream";
import { constants, createGzip } from "node:zlib";
import Negotiator from "negotiator";
import type { Chunks } from "../../store/send.ts";
import type { ByteRange } from "../../store/stored-revision.ts";
import { isNotModified, requestedRange, type Validators } from "./preconditions.ts";
import { Refusal } from "./refusal.ts";
import { sendChunks } from "./respond.ts";

/** Below this, gzip saves less than a packet. */
const MIN_GZIP_BYTES = 1024;

/** An answer in one encoding. */
export interface Body {
  etag: string;
  /** Absent when it is known only once the body has been made. */
  bytes?: number;
  /** A Buffer is a short body, whole. */
  read(): Chunks | Buffer;
  readRange?: (range: ByteRange) => Chunks;
}

export interface Answer {
  type: "application/json" | "application/jsonl";
  identity: Body;
  gzip: Body;
}

/** For an answer that has no stored gzip form. */
export function compressedOnDemand(type: Answer["type"], identity: Body): Answer {
  // The tag is weak because another version of zlib may give other bytes.
  return {
    type,
    identity,
    gzip: { etag: `W/${identity.etag.slice(0, -1)}-gzip"`, read: () => gzipped(identity.read()) },
  };
}

export function chunksOf(content: Chunks | Buffer): Chunks {
  return Buffer.isBuffer(content) ? [content] : content;
}

async function* gzipped(content: Chunks | Buffer): AsyncGenerator<Buffer> {
  const gzip = createGzip({ level: constants.Z_BEST_SPEED, chunkSize: 64 * 1024 });
  // An error reaches the loop below, through the stream that it destroys.
  yield* pipeline(copies(chunksOf(content)), gzip, () => {});
}

async function* copies(chunks: Chunks): AsyncGenerator<Buffer> {
  for await (const chunk of chunks) yield Buffer.from(chunk);
}

/** Chooses an encoding and honours preconditions, Range and HEAD. It adds to `headers`. */
export async function sendAnswer(
  response: ServerResponse,
  answer: Answer,
  headers: OutgoingHttpHeaders,
  modified?: Validators["modified"],
): Promise<void> {
  const { req: request } = response;
  const body = chooseBody(request, answer);
  const validators = { etag: body.etag, modified };
  headers.etag = body.etag;
  if (isNotModified(request.headers, validators)) {
    response.writeHead(304, headers).end();
    return;
  }
  headers["content-type"] = answer.type;
  if (modified) headers["last-modified"] = modified.text;
  if (body !== answer.identity) headers["content-encoding"] = "gzip";
  if (body.bytes !== undefined) headers["content-length"] = body.bytes;
  if (body.readRange) headers["accept-ranges"] = "bytes";
  if (request.method === "HEAD") response.writeHead(200, headers).end();
  else await sendBody(response, body, headers, validators);
}

async function sendBody(
  response: ServerResponse,
  body: Body,
  headers: OutgoingHttpHeaders,
  validators: Validators,
): Promise<void> {
  const range = body.readRange && requestedRange(response.req.headers, body.bytes ?? 0, validators);
  if (range && body.readRange) {
    headers["content-length"] = range.length;
    headers["content-range"] = `bytes ${range.offset}-${range.offset + range.length - 1}/${body.bytes}`;
    return sendChunks(response, 206, headers, body.readRange(range));
  }
  const content = body.read();
  if (Buffer.isBuffer(content)) response.writeHead(200, headers).end(content);
  else await sendChunks(response, 200, headers, content);
}

function chooseBody(request: IncomingMessage, answer: Answer): Body {
  const { headers } = request;
  const { identity } = answer;
  if (headers["accept-encoding"] === undefined) return identity;
  const acceptable = new Negotiator(request).encodings(["gzip", "identity"]);
  if (acceptable.length === 0) throw new Refusal(406, "Accept-Encoding must allow gzip or identity");
  // Clients that decompress by themselves cannot use a slice of gzip, unless they ask to resume those very bytes.
  const wantsSlice = identity.readRange && headers.range !== undefined && headers["if-range"] !== answer.gzip.etag;
  const isShort = !identity.readRange && identity.bytes !== undefined && identity.bytes < MIN_GZIP_BYTES;
  if ((wantsSlice || isShort) && acceptable.includes("identity")) return identity;
  return acceptable[0] === "gzip" ? answer.gzip : identity;
}
