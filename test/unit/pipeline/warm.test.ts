import fc from "fast-check";
import { dump } from "js-yaml";
import { expect, test } from "vitest";
import { packageRecords } from "../../support/catalogs.ts";
import { file, unpack } from "../../support/pipeline.ts";

const WRITERS = { json: (it) => `${JSON.stringify(it, null, 1)}\n`, yaml: (it) => `---\n${dump(it)}` };

function notesOf({ files }) {
  const lines = files.notes.toString().split("\n").filter(Boolean);
  return new Map(lines.map((line) => [line.slice(0, line.indexOf(" ")), line.slice(line.indexOf(" ") + 1)]));
}

/** Counts what is found in it. */
class Notes extends Map {
  hits = 0;
  get(key) {
    this.hits += Number(this.has(key));
    return super.get(key);
  }
}

const place = fc.nat(1000);
const edit = fc.oneof(
  fc.record({ kind: fc.constant("add"), place, bundles: fc.integer({ min: 1, max: 4 }) }),
  fc.record({ kind: fc.constantFrom("remove", "repeat", "break", "shift", "rename", "filter"), place }),
);

function apply(state, { kind, place: at, bundles }, step) {
  const target = state.files[at % state.files.length];
  const index = at % Math.max(target.records.length, 1);
  if (kind === "add") {
    const versions = Array.from({ length: bundles }, (_, minor) => `1.${minor}.0`);
    const records = packageRecords(`p${step}`, versions).map((it) => ({ ...it, notes: `${step}`.repeat(30_000) }));
    target.records.splice(index, 0, ...records);
  }
  if (kind === "remove") target.records.splice(index, 1);
  if (kind === "repeat") state.files[0].records.push(...target.records.slice(index, index + 1));
  if (kind === "break") target.records[index] = { ...target.records[index], schema: "olm.bundle", image: "NOT VALID" };
  if (kind === "shift") target.head += "\n";
  if (kind === "rename") target.path = `${step}/${target.path}`;
  if (kind === "filter") state.filter = state.filter ? undefined : { exclude: ["first"], headsOnly: at % 2 === 0 };
}

test("after any edits, an unpack that reuses the last one's notes equals a cold one", async () => {
  let hits = 0;
  const property = fc.asyncProperty(fc.array(edit, { minLength: 2, maxLength: 8 }), async (edits) => {
    const files = [
      { path: "a.json", format: "json", head: "", records: packageRecords("first") },
      { path: "b.yaml", format: "yaml", head: "", records: packageRecords("second", ["1.0.0", "2.0.0"]) },
    ];
    const state = { files };
    const entries = () => files.map((it) => file(it.path, it.head + it.records.map(WRITERS[it.format]).join("")));
    let last = await unpack(entries());
    for (const [step, each] of edits.entries()) {
      apply(state, each, step);
      const known = new Notes(notesOf(last));
      last = await unpack(entries(), { filter: state.filter, cache: { version: "test", known } });
      const cold = await unpack(entries(), { filter: state.filter });
      expect([last.findings, last.manifest]).toEqual([cold.findings, cold.manifest]);
      hits += known.hits;
    }
  });
  await fc.assert(property, { seed: 16, numRuns: 15 });
  expect(hits).toBeGreaterThan(100);
});

test("another version of the parser reuses nothing", async () => {
  const entries = () => [file("a.json", packageRecords("a").map(WRITERS.json).join(""))];
  const known = new Notes(notesOf(await unpack(entries())));
  await unpack(entries(), { cache: { version: "next", known } });
  expect(known.hits).toBe(0);
});
