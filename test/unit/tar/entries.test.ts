import { randomBytes } from "node:crypto";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { fileEntries } from "../../../src/unpack/tar/file-entries.ts";
import { sourceContext } from "../../support/sources.ts";
import { failureOf, treeOf } from "../../support/image-source.ts";
import { tarOf } from "../../support/registry.ts";

const FILES = { "top/a": "1", "top/empty": "", "top/big": randomBytes(60_000).toString("hex"), ".wh.top": "" };
const tar = await tarOf(FILES);

/** A zstd frame of one stored block, which needs no compressor. */
function zstdFrame(bytes) {
  const header = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 0x38, 0, 0, 0]);
  header.writeUIntLE((bytes.length << 3) | 1, 6, 3);
  return Buffer.concat([header, bytes]);
}
const skippableFrame = Buffer.from("502a4d1802000000abcd", "hex");
const halves = [tar.subarray(0, 5000), tar.subarray(5000)];
const FORMS = {
  plain: tar,
  gzip: gzipSync(tar),
  "gzip in two members, with padding": Buffer.concat([...halves.map((half) => gzipSync(half)), Buffer.alloc(3000)]),
  "zstd in several frames": Buffer.concat([skippableFrame, ...halves.map(zstdFrame), skippableFrame]),
};

async function* chunked(bytes, size = 4096, error) {
  yield bytes.subarray(0, 1);
  for (let start = 1; start < bytes.length; start += size) yield bytes.subarray(start, start + size);
  if (error) throw error;
}
const entriesOf = (bytes, options) =>
  fileEntries(
    bytes,
    { subject: "the archive", name: "file", ...options },
    sourceContext({}, { limits: options?.limits }),
  );

test.each(Object.keys(FORMS))("an archive in %s is read however it is split, and has no whiteouts", async (form) => {
  const isRead = async (size) => {
    expect(await treeOf(entriesOf(chunked(FORMS[form], size)))).toEqual(FILES);
  };
  await fc.assert(fc.asyncProperty(fc.integer({ min: 100, max: 150_000 }), isRead), { numRuns: 15 });
});

test.each(Object.keys(FORMS))("an error at the very end of an archive in %s is raised as it is", async (form) => {
  const error = new Error("The checksum is wrong");
  await expect(treeOf(entriesOf(chunked(FORMS[form], 512, error)))).rejects.toBe(error);
  await expect(treeOf(entriesOf(chunked(FORMS[form].subarray(0, 9000), 512, error)))).rejects.toBe(error);
});

test.each(Object.keys(FORMS))("an archive in %s that is cut short is refused", async (form) => {
  const failure = await failureOf(treeOf(entriesOf(chunked(FORMS[form].subarray(0, 9000)))));
  expect(failure).toMatchObject({ reason: "InvalidSource", message: expect.stringContaining("cut short") });
});

test("content may be left unread, or half read", async () => {
  const paths = [];
  for await (const entry of entriesOf(chunked(await tarOf({ a: FILES["top/big"], b: FILES["top/big"], c: "" })))) {
    if (paths.push(entry.path) === 2) for await (const _ of entry.content) break;
  }
  expect(paths).toEqual(["a", "b", "c"]);
});

test("a directory gives its own entries, and an absolute link stays outside it", async () => {
  const bytes = await tarOf({ "top/a": "1", "topper/b": "2", "top/l": { type: "symlink", linkname: "/top/a" } });
  expect(await treeOf(entriesOf(chunked(bytes), { directory: "/top/" }))).toEqual({ a: "1", l: "-> /top/a" });
});

test.each([
  ["has no directory absent", tar, "absent"],
  ["has a file at top/a, not a directory", tar, "top/a"],
  ["which lies outside it", await tarOf({ "a/../../b": "1" }), ""],
  ["is one file, not a tar archive", Buffer.from("<html>".repeat(200)), "top"],
  ["is in the xz format", Buffer.from("fd377a585a000000", "hex"), ""],
  ["is in the zip format", Buffer.from("504b030414000000", "hex"), ""],
])("an archive that %s says so", async (words, bytes, directory) => {
  expect((await failureOf(treeOf(entriesOf(chunked(bytes), { directory })))).message).toContain(words);
});

test("a bomb is stopped at the limit, which is named", async () => {
  const bytes = gzipSync(await tarOf({ "other/zeros": Buffer.alloc(5_000_000) }));
  const failure = await failureOf(
    treeOf(entriesOf(chunked(bytes), { directory: "top", limits: { unpackedBytes: 1e6 } })),
  );
  expect(failure).toMatchObject({ reason: "LimitExceeded", message: expect.stringContaining("--max-unpacked-bytes") });
});
