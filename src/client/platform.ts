// All that the client needs of Node. The web page's build puts its own in place of this file.
import { createHash } from "node:crypto";
import { pipeline } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import { createGunzip } from "node:zlib";
import type { HttpResponse } from "./send.ts";

export { text } from "node:stream/consumers";
export { sendWithNode as defaultSend } from "./send.ts";

export function sleep(ms: number, signal: AbortSignal | undefined): Promise<void> {
  return delay(ms, undefined, { signal });
}

export function decompressed(response: HttpResponse): AsyncIterable<Uint8Array> {
  if (response.headers["content-encoding"] !== "gzip") return response;
  // An error reaches the reader through the stream that it destroys.
  return pipeline(response, createGunzip({ chunkSize: 256 * 1024 }), () => {});
}

export function sha256(): { update(chunk: Uint8Array): void; hex(): Promise<string> } {
  const hash = createHash("sha256");
  return { update: (chunk) => void hash.update(chunk), hex: async () => hash.digest("hex") };
}
