// The catalogs that rows share. Each comes as an image, with the SHA-256 that must be served for it.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { generateCatalog, packageLines, realCatalog, temporaryDirectory } from "../test/support/catalogs.ts";
import { filesOf, pushImage } from "./images.js";
import { execute, requireDigest } from "./measure.js";

/** What stands in for a real catalog, at about its size. */
const GENERATED = {
  "large-json": { packages: 104, bundles: 15, bundleBytes: 70_000 },
  "large-yaml": { packages: 104, bundles: 15, bundleBytes: 70_000, format: "yaml" },
  "newest-yaml": { packages: 104, bundles: 15, bundleBytes: 20_000, format: "yaml", seed: 2 },
};
const COPIES = Array.from({ length: 10 }, (_, copy) => copy);

function generated(options) {
  const directory = temporaryDirectory();
  return { directory, ...generateCatalog(directory, options) };
}

export class Inputs {
  #made = new Map();

  #once(key, make) {
    if (!this.#made.has(key)) this.#made.set(key, make());
    return this.#made.get(key);
  }

  /** The `directory` and `sha256` of one of the large catalogs. */
  catalog(name) {
    return this.#once(name, () => realCatalog(name) ?? generated(GENERATED[name]));
  }

  large(format) {
    const { directory, sha256 } = this.catalog(`large-${format}`);
    return pushImage(`large-${format}`, sha256, filesOf(directory));
  }

  newest() {
    const { directory, sha256 } = this.catalog("newest-yaml");
    return pushImage("newest-yaml", sha256, filesOf(directory));
  }

  /** `large-yaml` with one more package, which is read last. */
  grown() {
    return this.#once("grown", async () => {
      const { directory } = this.catalog("large-yaml");
      const added = Buffer.from(packageLines("zzz", ["1.0.0", "1.1.0"]));
      const hash = createHash("sha256")
        .update(await this.records("large-yaml"))
        .update(added);
      return pushImage("grown", hash.digest("hex"), [...filesOf(directory), ["configs/zzz/catalog.json", added]]);
    });
  }

  /** The canonical records of one of the large catalogs. */
  async records(name, ...flags) {
    const output = join(temporaryDirectory(), "records.jsonl");
    await execute("node24", ["dist/cli.js", "unpack", this.catalog(name).directory, "--output", output, ...flags]);
    return readFileSync(output);
  }

  /** About 70 kB. */
  small() {
    const { directory, sha256 } = generated({ packages: 3, bundles: 5, bundleBytes: 3200 });
    return pushImage("small", sha256, filesOf(directory));
  }

  /** Ten copies of `large-json`, each with package names of its own. */
  async tenfold({ oneFile }) {
    const { rename, sha256 } = await this.#once("tenfold", () => planCopies(this.catalog("large-json")));
    const { directory } = this.catalog("large-json");
    function* files() {
      for (const copy of COPIES) {
        for (const [path, content] of filesOf(directory, `configs/${copy}`)) yield [path, rename(content, copy)];
      }
    }
    function* contents() {
      for (const [, content] of files()) yield content;
    }
    function* joined() {
      let size = 0;
      for (const { length } of contents()) size += length;
      yield ["configs/catalog.json", { size, chunks: contents() }];
    }
    return oneFile ? pushImage("tenfold-one-file", sha256, joined()) : pushImage("tenfold-files", sha256, files());
  }
}

/** The same renaming suits a JSON file and its canonical records, so the copies' digest follows from the original's. */
async function planCopies({ directory, sha256 }) {
  const output = join(temporaryDirectory(), "records.jsonl");
  await execute("node24", ["dist/cli.js", "unpack", directory, "--output", output]);
  const records = readFileSync(output);
  await requireDigest([records], sha256, directory);
  const packages = records
    .toString()
    .split("\n")
    .filter((line) => line.includes('"schema":"olm.package"'))
    .map((line) => JSON.parse(line))
    .filter(({ schema }) => schema === "olm.package");
  const values = new RegExp(`"(${packages.map(({ name }) => name).join("|")})"(?!:)`, "g");
  const rename = (bytes, copy) => Buffer.from(bytes.toString("latin1").replace(values, `"$1-${copy}"`), "latin1");
  const hash = createHash("sha256");
  for (const copy of COPIES) hash.update(rename(records, copy));
  return { rename, sha256: hash.digest("hex") };
}
