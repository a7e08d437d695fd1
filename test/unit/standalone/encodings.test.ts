import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readManifestFiles } from "../../../src/standalone/manifest-files.ts";

const TEXT = "kind: Catalog # café\n";

async function read(bytes) {
  const folder = await mkdtemp(join(tmpdir(), "encodings-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  await writeFile(join(folder, "a.yaml"), bytes);
  return (await readManifestFiles(folder))[0][1];
}

test.each([
  ["UTF-8", Buffer.from(`\ufeff${TEXT}`)],
  ["UTF-16LE", Buffer.from(`\ufeff${TEXT}`, "utf16le")],
  ["UTF-16BE", Buffer.from(`\ufeff${TEXT}`, "utf16le").swap16()],
])("a manifest in %s with a byte-order mark is read", async (_, bytes) => {
  expect(await read(bytes)).toBe(TEXT);
});

test.each([
  ["Latin-1", Buffer.from(TEXT, "latin1")],
  ["UTF-16 with no mark", Buffer.from("kind: Catalog\n", "utf16le")],
])("a manifest in %s is told to be saved as UTF-8", async (_, bytes) => {
  await expect(read(bytes)).rejects.toThrow(/a\.yaml: .*save the file as UTF-8/);
});
