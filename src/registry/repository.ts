import { createHash } from "node:crypto";
import * as z from "zod";
import { Failure, invalidSource } from "../api/failure.ts";
import { parseJson, readAtMost } from "../http/body.ts";
import { complaintOf, unexpectedStatus } from "../http/retry.ts";
import type { Reply } from "../http/transport.ts";
import { resuming, verified } from "./blob.ts";
import type { Call } from "./login.ts";
import { type Descriptor, imageIndex, MANIFEST_TYPES, type Manifest, parseManifest } from "./manifest.ts";
import { formatReference, isDigest } from "./reference.ts";
import type { Denial, RegistryRequest, Session } from "./session.ts";

/** Of a manifest, a config or a signature. Registries accept manifests of 4 MiB. */
const MAX_DOCUMENT_BYTES = 8 * 2 ** 20;
const MAX_REFERRER_PAGES = 10;
const MAX_TAG_PAGES = 1000;
const tagList = z.object({ tags: z.array(z.string()).nullable() });
const ACCEPT_MANIFESTS = { accept: MANIFEST_TYPES.join(", ") };

/** One repository of one registry, for the length of a call. All that it returns by digest has been checked. */
export class Repository {
  readonly #session: Session;
  readonly #call: Call;
  readonly #explainRefusal: (reasons: string[]) => string;

  constructor(session: Session, call: Call, explainRefusal: (reasons: string[]) => string) {
    this.#session = session;
    this.#call = call;
    this.#explainRefusal = explainRefusal;
  }

  describe(version: string): string {
    return formatReference(this.#session.name, version);
  }

  /** The digest that a tag or digest names now: one HEAD, unless the registry refuses that or leaves the digest out. */
  async digestOf(version: string): Promise<string> {
    const request = { url: this.#url(`manifests/${version}`), method: "HEAD", headers: ACCEPT_MANIFESTS } as const;
    const head = await this.#session.send(request, this.#call);
    if (!("reasons" in head)) {
      await head.discard();
      const digest = isDigest(version) ? version : (head.header("docker-content-digest") ?? "");
      if (head.status === 200 && /^sha256:[0-9a-f]{64}$/.test(digest)) return digest;
    } else if (head.status === 401) {
      throw this.#unauthorized(head);
    }
    const bytes = await this.#manifestBytes(version);
    // A portal's page would otherwise pass for a new image at every poll.
    parseManifest(bytes, this.describe(version));
    return `sha256:${createHash("sha256").update(bytes).digest("hex")}`;
  }

  async manifest(version: string, size?: number): Promise<Manifest> {
    return parseManifest(await this.#manifestBytes(version, size), this.describe(version));
  }

  /** Resolves once the registry has begun to answer. The stream fails at its end if it was not that blob. */
  async openBlob(blob: Descriptor): Promise<AsyncIterable<Buffer>> {
    const open = (offset: number): Promise<Reply> => {
      const headers = offset > 0 ? { range: `bytes=${offset}-` } : undefined;
      const request = { url: this.#url(`blobs/${blob.digest}`), headers, allowDowngrade: true, mayBeSlow: true };
      return this.#get(request, `the blob ${this.describe(blob.digest)}`, "push the image again");
    };
    const bytes = resuming({ first: await open(0), size: blob.size, reopen: open, signal: this.#call.signal });
    return verified(bytes, blob, this.#session.name.host);
  }

  async readBlob(blob: Descriptor): Promise<Buffer> {
    return this.#readDocument(await this.openBlob(blob), blob.digest);
  }

  async tags(): Promise<string[]> {
    const { host, path } = this.#session.name;
    const subject = `the list of tags of ${host}/${path}`;
    const tags: string[][] = [];
    for (let url: URL | undefined = this.#url("tags/list?n=1000"); url; ) {
      if (tags.length === MAX_TAG_PAGES)
        throw invalidSource(`${subject} has over ${MAX_TAG_PAGES} pages; name a tag instead of semver`);
      const reply = await this.#get({ url }, subject, "check the name, or push an image");
      const page = parseJson(tagList, await this.#readDocument(reply.body, "tags"));
      if (!page) throw unexpectedStatus(reply, subject, " with something else");
      tags.push(page.tags ?? []);
      url = nextPage(reply, url);
    }
    return tags.flat();
  }

  /** The manifests whose subject is `digest`. Undefined when the registry has no referrers API. */
  async referrers(digest: string): Promise<Descriptor[] | undefined> {
    const found: Descriptor[] = [];
    let url: URL | undefined = this.#url(`referrers/${digest}`);
    for (let page = 0; url && page < MAX_REFERRER_PAGES; page++) {
      const reply = await this.#session.send({ url }, this.#call);
      if ("reasons" in reply) return undefined;
      const index = parseJson(imageIndex, await this.#readDocument(reply.body, digest));
      if (reply.status !== 200 || !index) return undefined;
      found.push(...index.manifests);
      url = nextPage(reply, url);
    }
    return found;
  }

  async #manifestBytes(version: string, size?: number): Promise<Buffer> {
    const request = { url: this.#url(`manifests/${version}`), headers: ACCEPT_MANIFESTS };
    const { body } = await this.#get(request, this.describe(version), "check the name, or push the image");
    const checked = isDigest(version) ? verified(body, { digest: version, size }, this.#session.name.host) : body;
    return this.#readDocument(checked, version);
  }

  async #readDocument(body: AsyncIterable<Buffer>, version: string): Promise<Buffer> {
    const bytes = await readAtMost(body, MAX_DOCUMENT_BYTES);
    if (bytes) return bytes;
    const message = `${this.describe(version)} is over ${MAX_DOCUMENT_BYTES} bytes, too large for a manifest or config; check that it is an image`;
    throw invalidSource(message);
  }

  async #get(request: RegistryRequest, wanted: string, fix: string): Promise<Reply> {
    const reply = await this.#session.send(request, this.#call);
    if ("reasons" in reply) throw this.#unauthorized(reply);
    if (reply.status === 200 || reply.status === 206) return reply;
    const complaint = await complaintOf(reply);
    if (reply.status !== 404) throw unexpectedStatus(reply, wanted, complaint);
    throw new Failure("NotFound", `${wanted} does not exist${complaint}; ${fix}`, { retry: "withBackoff" });
  }

  #unauthorized({ reasons, complaint }: Denial): Failure {
    const { host, path } = this.#session.name;
    return new Failure(
      "Unauthorized",
      `${host} refused access to ${path}${complaint}: ${this.#explainRefusal(reasons)}`,
      {
        retry: "withBackoff",
      },
    );
  }

  #url(path: string): URL {
    return new URL(path, this.#session.url);
  }
}

/** Only on the same origin, because the request for it carries credentials. */
function nextPage(reply: Reply, current: URL): URL | undefined {
  const link = /<([^>]+)>\s*;\s*rel="?next"?/.exec(reply.header("link") ?? "")?.[1];
  const next = link === undefined ? null : URL.parse(link, current.href);
  return next?.origin === current.origin ? next : undefined;
}
