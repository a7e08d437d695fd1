import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import { crc32 } from "node:zlib";
import Negotiator from "negotiator";
import { deflateBlocks, GZIP_HEADER, gzipTrailer, release } from "../../store/format/deflate.ts";
import type { ByteRange, Download } from "../../store/format/range.ts";
import type { Chunks } from "../../store/format/tar.ts";
import type { Downloads } from "./downloads.ts";
import { HttpError } from "./http-error.ts";
import { isNotModified, requestedRange, type Validators } from "./preconditions.ts";
import { sendChunks } from "./respond.ts";

/** Below this, gzip saves less than a packet. */
const MIN_GZIP_BYTES = 1024;
/** An answer up to this size never waits for a place among the downloads. */
const SHORT_BYTES = 128 * 1024;

/** An answer in one encoding. */
export interface Body {
  etag: string;
  /** Absent when it is known only once the body has been made. */
  bytes?: number;
  /** A Buffer is the body, whole. It may be called twice. */
  read(): Chunks | Buffer;
  /** Whether that Buffer is made for each call, and so may be freed once it is sent. */
  isFresh?: boolean;
  readRange?: (range: ByteRange) => Chunks;
}

export interface Answer {
  type: string;
  identity: Body;
  /** Absent for what is sent as it is, whatever the request accepts. */
  gzip?: Body;
}

/** For an answer that has no stored gzip form. */
export function compressedOnDemand(type: Answer["type"], identity: Body): Answer {
  return { type, identity, gzip: { etag: gzipTagOf(identity.etag), read: () => gzipped(identity.read()) } };
}

/** It is weak because another version of zlib may give other bytes. */
export function gzipTagOf(etag: string): string {
  return `W/${etag.slice(0, -1)}-gzip"`;
}

export function bodyOf(download: Download): Body {
  const { digest, bytes } = download;
  return { etag: `"${digest}"`, bytes, read: () => download.read(), readRange: (range) => download.read(range) };
}

export function chunksOf(content: Chunks | Buffer): Chunks {
  return Buffer.isBuffer(content) ? [content] : content;
}

/** Each chunk is compressed by itself, so that a reader who stalls holds none of zlib's memory. */
async function* gzipped(content: Chunks | Buffer): AsyncGenerator<Buffer> {
  let head = GZIP_HEADER;
  let [crc, length] = [0, 0];
  for await (const chunk of chunksOf(content)) {
    [crc, length] = [crc32(chunk, crc), length + chunk.length];
    yield Buffer.concat([head, deflateBlocks(chunk)]);
    head = Buffer.alloc(0);
  }
  yield Buffer.concat([head, gzipTrailer([{ crc, length }])]);
}

/** Chooses an encoding and honours preconditions, Range and HEAD. It adds to `headers`. */
export async function sendAnswer(
  response: ServerResponse,
  answer: Answer,
  headers: OutgoingHttpHeaders,
  { downloads, modified }: { downloads?: Downloads; modified?: Validators["modified"] } = {},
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
  else await sendBody(response, partOf(response, body, headers, validators), headers, downloads);
}

type Part = Pick<Body, "bytes" | "read" | "isFresh"> & { status: number };

function partOf({ req }: ServerResponse, body: Body, headers: OutgoingHttpHeaders, validators: Validators): Part {
  const { bytes, isFresh, readRange } = body;
  const range = readRange && requestedRange(req.headers, bytes ?? 0, validators);
  if (!range || !readRange) return { status: 200, bytes, isFresh, read: () => body.read() };
  headers["content-length"] = range.length;
  headers["content-range"] = `bytes ${range.offset}-${range.offset + range.length - 1}/${bytes}`;
  return { status: 206, bytes: range.length, read: () => readRange(range) };
}

async function sendBody(
  response: ServerResponse,
  { status, bytes, isFresh, read }: Part,
  headers: OutgoingHttpHeaders,
  downloads: Downloads | undefined,
): Promise<void> {
  let content: Chunks | Buffer | undefined;
  if (!downloads || (bytes !== undefined && bytes <= SHORT_BYTES)) content = read();
  else {
    if (bytes === undefined && downloads.isFull) content = await downloads.inTurn(() => wholeIfShort(read()));
    if (!content)
      return downloads.long(response, (pace) => sendChunks(response, status, headers, chunksOf(read()), pace));
  }
  const pace = downloads?.short(response);
  if (!Buffer.isBuffer(content)) return sendChunks(response, status, headers, content, pace);
  pace?.writing();
  response.writeHead(status, headers).end(content, isFresh ? release.bind(undefined, content) : undefined);
}

/** Gives up on a long body, so that it holds nothing while it waits for a place. */
async function wholeIfShort(content: Chunks | Buffer): Promise<Buffer | undefined> {
  const copies: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of chunksOf(content)) {
    bytes += chunk.length;
    if (bytes > SHORT_BYTES) return undefined;
    copies.push(Buffer.from(chunk));
  }
  return Buffer.concat(copies);
}

function chooseBody(request: IncomingMessage, answer: Answer): Body {
  const { headers } = request;
  const { identity, gzip } = answer;
  if (!gzip || headers["accept-encoding"] === undefined) return identity;
  const acceptable = new Negotiator(request).encodings(["gzip", "identity"]);
  if (acceptable.length === 0) throw new HttpError(406, "Accept-Encoding must allow gzip or identity");
  // Clients that decompress by themselves cannot use a slice of gzip, unless they ask to resume those very bytes.
  const wantsSlice = identity.readRange && headers.range !== undefined && headers["if-range"] !== gzip.etag;
  const isShort = !identity.readRange && identity.bytes !== undefined && identity.bytes < MIN_GZIP_BYTES;
  if ((wantsSlice || isShort) && acceptable.includes("identity")) return identity;
  return acceptable[0] === "gzip" ? gzip : identity;
}
