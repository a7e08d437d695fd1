import type { OutgoingHttpHeaders, ServerResponse } from "node:http";
import type { Chunks } from "../../store/format/tar.ts";
import type { Pace } from "./pace.ts";

/** How long a sender that was refused may go on sending before it is cut off. */
const LINGER_MS = 30_000;

/** The head waits for the first chunk, so that a body which cannot be read still gets an error's status. */
export async function sendChunks(
  response: ServerResponse,
  status: number,
  headers: OutgoingHttpHeaders,
  chunks: Chunks,
  pace?: Pace,
): Promise<void> {
  for await (const chunk of chunks) {
    if (!response.headersSent) {
      // Node lets a timeout pass once for a write that has begun, so half of it closes a stalled reader within the whole.
      response.setTimeout((response.socket?.timeout ?? 0) / 2);
      response.writeHead(status, headers);
    }
    pace?.writing();
    if (!(await flush(response, chunk))) return;
    pace?.written(chunk.length);
  }
  if (!response.headersSent) response.writeHead(status, headers);
  response.end();
}

/** Resolves once the chunk has left, or with false once the reader has. */
function flush(response: ServerResponse, chunk: Buffer): Promise<boolean> {
  if (response.destroyed) return Promise.resolve(false);
  return new Promise((resolve) => {
    const gone = (): void => resolve(false);
    response.once("close", gone);
    response.write(chunk, (error) => {
      response.off("close", gone);
      resolve(!error);
    });
  });
}

/** Sends a short JSON answer, which reaches even a caller that is still sending its request. */
export function sendJson(
  response: ServerResponse,
  status: number,
  value: unknown,
  headers?: OutgoingHttpHeaders,
): void {
  const { req: request } = response;
  const body = Buffer.from(`${JSON.stringify(value)}\n`);
  response.writeHead(status, {
    "content-type": "application/json",
    "content-length": body.length,
    "cache-control": "no-store",
    ...headers,
  });
  request.resume();
  const hasBody = request.headers["transfer-encoding"] ?? request.headers["content-length"];
  if (!hasBody || request.complete || response.destroyed) {
    response.end(body);
    return;
  }
  // Closing with bytes unread would reset the connection, and a reset can overtake the answer.
  response.write(body);
  const cutOff = setTimeout(() => response.destroy(), LINGER_MS);
  response.once("close", () => clearTimeout(cutOff));
  request.once("end", () => response.end());
}
