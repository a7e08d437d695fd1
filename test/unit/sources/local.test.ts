import { mkdirSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { beforeEach, expect, it } from "vitest";
import { localUnpacker } from "../../../src/unpack/sources/local/unpacker.ts";
import { temporaryDirectory } from "../../support/catalogs.ts";
import { tarOf } from "../../support/registry.ts";
import { failureOf, fetchTree, sourceContext, treeOf } from "../../support/sources.ts";
import { waitFor } from "../../support/wait.ts";

const local = localUnpacker();
const context = sourceContext();
let path, file;

beforeEach(() => {
  path = temporaryDirectory();
  file = join(path, "top", "a.json");
  mkdirSync(join(path, "top"));
  writeFileSync(file, "1");
});

const fingerprint = async () => (await local.resolve({ path }, undefined, context)).fingerprint;

it("reads a directory, a directory in it, a file and an archive", async () => {
  expect(await fetchTree(local, { path }, context)).toEqual({ "top/a.json": "1" });
  expect(await fetchTree(local, { path, directory: "top" }, context)).toEqual({ "a.json": "1" });
  expect(await fetchTree(local, { path: file }, context)).toEqual({ "a.json": "1" });
  writeFileSync(file, gzipSync(await tarOf({ "top/b.json": "2" })));
  expect(await fetchTree(local, { path: file, directory: "top" }, context)).toEqual({ "b.json": "2" });
});

it("sees an edit that keeps the size and the modification time, and a removal", async () => {
  utimesSync(file, 0, 0);
  const first = await fingerprint();
  expect(await fingerprint()).toBe(first);
  // A file system's clock moves in steps.
  const second = await waitFor(async () => {
    writeFileSync(file, "2");
    utimesSync(file, 0, 0);
    return (await fingerprint()) !== first && fingerprint();
  });
  rmSync(file);
  expect(await fingerprint()).not.toBe(second);
});

it("fails when the directory changes while it is read", async () => {
  const entries = local.entries(await local.resolve({ path }, undefined, context), context);
  await entries.next();
  writeFileSync(file, "longer");
  expect((await failureOf(treeOf(entries))).reason).toBe("SourceChanged");
});

it("names a missing path or directory", async () => {
  for (const spec of [{ path: join(path, "gone") }, { path, directory: "gone" }]) {
    expect(await failureOf(local.resolve(spec, undefined, context))).toMatchObject({
      reason: "NotFound",
      message: `${path}/gone does not exist; check the path`,
    });
  }
});
