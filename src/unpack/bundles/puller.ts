import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Failure, invalidSource } from "../../api/failure.ts";
import type { BundleFacts } from "../../bundle/facts.ts";
import type { WantedBundle } from "../../bundle/inspect/ports.ts";
import { type BundleFiles, factsOf } from "../../bundle/read/bundle.ts";
import { MAX_BUNDLE_BYTES, tooLarge } from "../../bundle/read/objects.ts";
import { readImage } from "../../registry/image.ts";
import { parseReference } from "../../registry/reference.ts";
import { Sessions } from "../../registry/sessions.ts";
import { quote } from "../../runtime/wording.ts";
import { connect } from "../sources/image/connect.ts";
import { imageEntries } from "../sources/image/entries.ts";
import type { Context } from "../unpacker.ts";
import type { BundleAccess } from "./access.ts";
import { filesOfEntries, filesOfFolder } from "./files.ts";

export const PULLS_AT_ONCE = 4;
/** Some bundle images have a base. */
const MAX_IMAGE_BYTES = 4 * MAX_BUNDLE_BYTES;

/** A bundle that has been found, and not yet downloaded. */
export interface FoundBundle {
  digest: string;
  facts(): Promise<BundleFacts>;
}

/** Gets bundles from their registries, or from folders. Every expected error is a Failure. */
export class BundlePuller {
  readonly #access: BundleAccess;
  readonly #context: Context;
  readonly #sessions = new Sessions();

  constructor(access: BundleAccess, context: Context) {
    this.#access = access;
    this.#context = context;
  }

  /** It fails with NotFound only where a registry has said so. */
  async find({ image, package: name, version }: WantedBundle): Promise<FoundBundle> {
    const { directory } = this.#access;
    if (directory === undefined && image) return this.image(image);
    if (directory === undefined)
      throw invalidSource("no catalog tells its image; keep the installed version in the catalog");
    const isPlain = [name, version].every((part) => /^[^./\\][^/\\]*$/.test(part));
    const folder = [version, `v${version}`].map((each) => join(directory, name, each)).find(existsSync);
    if (isPlain && folder) return bundleInFolder(folder);
    const message = `--bundle-dir has no folder ${quote(`${name}/${version}`)}; add it, or pass the folder above the packages'`;
    throw new Failure("InvalidSource", message, { retry: "withBackoff" });
  }

  async image(ref: string): Promise<FoundBundle> {
    const { install } = this.#context;
    const { host } = parseReference(ref);
    const transport = this.#access.transports.find((each) => (each.host ?? host) === host);
    const finished = new AbortController();
    const context = {
      ...this.#context,
      install: { ...install, limits: { ...install.limits, unpackedBytes: MAX_IMAGE_BYTES } },
      signal: AbortSignal.any([this.#context.signal, finished.signal]),
      hints: new Set<string>(),
    };
    const remote = await connect({ ...transport, ref }, this.#sessions, context);
    const digest = await remote.first((repository, version) => repository.digestOf(version));
    async function files(): Promise<BundleFiles> {
      const image = await remote.first((repository) => readImage(repository, digest));
      if (image.layers.reduce((sum, { size }) => sum + size, 0) > MAX_IMAGE_BYTES) throw tooLarge();
      return filesOfEntries(
        imageEntries(
          { ...image, ref, directory: "/", open: (layer) => remote.first((repository) => repository.openBlob(layer)) },
          context,
        ),
      ).catch((error: unknown) => {
        throw error instanceof Failure && error.reason === "LimitExceeded" ? tooLarge() : error;
      });
    }
    return { digest, facts: async () => factsOf(await files().finally(() => finished.abort())) };
  }
}

export async function bundleInFolder(folder: string): Promise<FoundBundle> {
  const files = await filesOfFolder(folder);
  const hash = createHash("sha256");
  for (const [path, text] of files) hash.update(JSON.stringify([path, text.length])).update(text);
  return { digest: `sha256:${hash.digest("hex")}`, facts: async () => factsOf(files) };
}
