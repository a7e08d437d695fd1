// The entry of the process that rebuilds a revision: canonical records on standard input, a delivery on standard output.
// With the argument "derived", the delivery leaves out the chunks of the records.
import { tmpdir } from "node:os";
import { pipeline } from "node:stream/promises";
import { DEFAULT_LIMITS } from "../../fbc/limits.ts";
import { writeRevision } from "../../store/write/revision.ts";
import type { Entry } from "../../fbc/pipeline/entry.ts";
import { packTar } from "../../store/format/tar.ts";
import { deliveryOf } from "../../store/write/delivery.ts";

/** These records were accepted once, perhaps under raised limits. */
const limits = { ...DEFAULT_LIMITS, unpackedBytes: Number.MAX_SAFE_INTEGER, recordBytes: 2 ** 32, depth: 10_000 };

async function* entries(): AsyncGenerator<Entry> {
  yield { kind: "file", path: "catalog.json", content: process.stdin };
}

const held = new Set<string>();
const catalog = await writeRevision(entries(), {
  scratch: tmpdir(),
  limits,
  cache: { version: "", known: new Map() },
  onChunk: process.argv[2] === "derived" ? ({ id }) => void held.add(id) : undefined,
  signal: new AbortController().signal,
});
await pipeline(packTar(deliveryOf(catalog, [], held)), process.stdout);
