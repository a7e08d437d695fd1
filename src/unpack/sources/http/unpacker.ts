import { createReadStream } from "node:fs";
import { mkdtemp, open, rm } from "node:fs/promises";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import { Failure } from "../../../api/failure.ts";
import type { ExactHttp, HttpSource } from "../../../api/sources/http.ts";
import { Transport } from "../../../http/transport.ts";
import { accessReferences } from "../auth-secret.ts";
import { hashOf } from "../../../runtime/hash.ts";
import { readTrust } from "../trust.ts";
import { fileEntries, READ_BYTES } from "../../tar/file-entries.ts";
import { HostLimiter } from "../host-limiter.ts";
import type { Context, Unpacker } from "../../unpacker.ts";
import { type DownloadOptions, describeUrl, download } from "./download.ts";

/** Each resolve may hold a megabyte or two of a body in the controller's memory. */
const RESOLVES = { total: 12, perHost: 4 };
const KEPT_TRANSPORTS = 8;

/** Content is known by its hash alone, because servers give one ETag to two bodies, and two to one. */
export function httpUnpacker({ stallMs }: { stallMs?: number } = {}): Unpacker<HttpSource, ExactHttp> {
  const limiter = new HostLimiter(RESOLVES);
  const transports = new LRUCache<string, Transport>({ max: KEPT_TRANSPORTS });

  async function transportFor(source: HttpSource, context: Context): Promise<Transport> {
    const trust = await readTrust(source, context);
    const transport = transports.get(hashOf(trust)) ?? new Transport({ ...trust, env: context.env, stallMs });
    transports.set(hashOf(trust), transport);
    return transport;
  }

  return {
    runsIn: "job",
    references: accessReferences,

    async resolve(spec, previous, context) {
      const { pollInterval: _, sha256: declared, ...access } = spec;
      // The Job checks the hash, so nothing is downloaded here.
      if (declared !== undefined) return { ...access, sha256: declared.slice(-64), declared: true };
      const since = previous?.url === spec.url ? previous : undefined;
      const transport = await transportFor(spec, context);
      const host = spec.url.split(/[/?]/)[2] ?? "";
      const { sha256, etag, lastModified } = await limiter.take(host, context.signal, () =>
        download(spec, { transport, context, since }),
      );
      return { ...access, sha256, ...(etag && { etag }), ...(lastModified && { lastModified }) };
    },

    identity: ({ url, sha256, directory, image }) => ({ name: fileNameOf(url), sha256, directory, image }),
    describe: ({ url, sha256 }) => `${describeUrl(url)} with SHA-256 ${sha256}`,

    async *entries(exact, context) {
      const { url, directory, image } = exact;
      const transport = await transportFor(exact, context);
      const folder = await mkdtemp(join(context.scratch, "http-"));
      try {
        const path = join(folder, "download");
        await save(exact, path, { transport, context });
        const bytes = createReadStream(path, { highWaterMark: READ_BYTES, signal: context.signal });
        yield* fileEntries(
          bytes,
          {
            subject: describeUrl(url),
            name: fileNameOf(url),
            directory,
            image,
          },
          context,
        );
      } finally {
        await rm(folder, { recursive: true, force: true });
      }
    },
  };
}

/** The hash is checked before a byte is parsed, so that no error of another body is recorded against this one. */
async function save(exact: ExactHttp, path: string, options: DownloadOptions): Promise<void> {
  const file = await open(path, "w");
  const write = (chunk: Uint8Array): Promise<void> => file.appendFile(chunk);
  const { sha256 } = await download(exact, { ...options, write }).finally(() => file.close());
  if (sha256 === exact.sha256) return;
  if (exact.declared) {
    const message = `${describeUrl(exact.url)} has the SHA-256 ${sha256}, not ${exact.sha256}; if the file is the right one, update sha256`;
    throw new Failure("DigestMismatch", message, { retry: "withBackoff" });
  }
  const message = `${describeUrl(exact.url)} has changed since it was resolved; if this goes on, make the server send the same bytes each time`;
  throw new Failure("SourceChanged", message, { retry: "withBackoff" });
}

function fileNameOf(url: string): string {
  return /[^/]\/(\w[\w.-]{0,99})$/.exec(describeUrl(url))?.[1] ?? "catalog";
}
