import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { generatedFiles } from "../../../scripts/generated.js";
import { catalogCrd } from "../../../src/api/crd.ts";
import { fieldReference } from "../../../src/api/reference.ts";

const read = (path) => readFileSync(new URL(`../../../${path}`, import.meta.url), "utf8");

test("the CRD and the field reference are what `npm run generate` writes", async () => {
  for (const [path, text] of Object.entries(await generatedFiles({ catalogCrd, fieldReference }))) {
    expect(read(path), path).toBe(text);
  }
});

test("the manual gives the fix of every failure reason", () => {
  const reasons = [...read("src/api/failure.ts").matchAll(/^ {2}\| "(\w+)"/gm)].map(([, reason]) => reason);
  expect(reasons).toContain("Unauthorized");
  expect(reasons.filter((reason) => !read("docs/operations.md").includes(`| \`${reason}\` `))).toEqual([]);
});
