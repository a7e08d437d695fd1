import { createHash } from "node:crypto";
import { readdir, readFile } from "node:fs/promises";
import type { ServerResponse } from "node:http";
import { extname, join } from "node:path";
import { HttpError } from "../http/http-error.ts";
import { compressedOnDemand, sendAnswer } from "../http/representation.ts";

const TYPES: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
};

const HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
  "referrer-policy": "same-origin",
  "cache-control": "no-cache",
  vary: "Accept-Encoding",
};

/** Sends a file of the built page from `folder`. Any path outside `/assets/` is a view, which the page itself routes. */
export async function sendAsset(response: ServerResponse, folder: string, path: string): Promise<void> {
  if (path === "") return void response.writeHead(308, { location: "/ui/" }).end();
  const name = /^\/assets\/(.*)/s.exec(path)?.[1] ?? "index.html";
  const type = TYPES[extname(name)];
  if (!type || !(await readdir(folder)).includes(name))
    throw new HttpError(404, "the page has no such file; reload it");
  const content = await readFile(join(folder, name));
  const etag = `"${createHash("sha256").update(content).digest("base64url")}"`;
  await sendAnswer(response, compressedOnDemand(type, { etag, bytes: content.length, read: () => content }), {
    ...HEADERS,
  });
}
