import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { directoryEntries } from "../../../src/unpack/sources/local/directory.ts";
import { realCatalog } from "../../support/catalogs.ts";
import { checkDirectory, unpack } from "../../support/pipeline.ts";

const CASES = join(import.meta.dirname, "../../cases");
const [, ...rows] = readFileSync(join(CASES, "cases.tsv"), "utf8").trimEnd().split("\n");
const cases = rows.map((row) => row.split("\t")).map(([name, read, rules, file]) => ({ name, read, rules, file }));

const unpackCase = (name) => unpack(directoryEntries(join(CASES, name, "input"), new AbortController().signal));

test.each(cases.filter(({ read }) => read === "ok"))("$name gives the expected bytes", async ({ name }) => {
  expect((await unpackCase(name)).text).toBe(readFileSync(join(CASES, name, "expected.jsonl"), "utf8"));
});

test.each(cases.filter(({ read }) => read === "refused"))("$name is refused at a line of $file", async (each) => {
  await expect(unpackCase(each.name)).rejects.toMatchObject({
    reason: "UnreadableCatalog",
    retry: "onChange",
    message: expect.stringMatching(new RegExp(`^${each.file}:\\d+: `)),
  });
});

test.each(cases.filter(({ rules }) => rules !== "-"))("$name gets opm's verdict: $rules", async (each) => {
  const { findings } = await unpackCase(each.name);
  expect([...new Set(findings.map(({ file }) => file))]).toEqual(each.rules === "pass" ? [] : [each.file]);
});

describe.skipIf(!process.env.CATALOG_DATA)("real catalogs", () => {
  test.each(["large-yaml", "large-json", "newest-yaml"])("%s gives catalogd's digest and no findings", async (name) => {
    const { directory, sha256 } = realCatalog(name);
    const { findings, graphs, digest } = await checkDirectory(directory);
    expect([findings, graphs.length, digest]).toEqual([[], 104, `sha256:${sha256}`]);
  });
});
