// The answers of operator-controller's own resolver.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { graphsOfLines } from "../../../src/fbc/graph/served-graphs.ts";
import { parseVersion } from "../../../src/fbc/versions/version.ts";
import { byPackage } from "../../../src/plan/catalog.ts";
import { parseConstraint } from "../../../src/plan/constraint.ts";
import { packagesOf, readExtension } from "../../../src/plan/extension.ts";
import { plan } from "../../../src/plan/plan.ts";

const read = (path) => readFileSync(new URL(`../../fixtures/resolution/${path}`, import.meta.url), "utf8");
const linesOf = (path) => read(path).split("\n").filter(Boolean);

test("each of 200 extensions takes the steps and reaches the outcome that OLM does", async () => {
  const extensions = JSON.parse(read("extensions.json")).items.map(readExtension);
  const catalogs = [];
  for (const [name, priority] of Object.entries({ high: 10, one: 0, two: 0 })) {
    const graphs = await graphsOfLines(linesOf(`${name}/catalog.json`), packagesOf(extensions));
    catalogs.push({ name, priority, labels: {}, packages: byPackage(graphs) });
  }
  const answers = plan(extensions, catalogs).extensions.map(({ name, outcome, steps }) => ({ name, outcome, steps }));
  expect(answers).toHaveLength(200);
  expect(answers).toEqual(linesOf("expected.jsonl").map((line) => JSON.parse(line)));
});

test("each of 128 version ranges matches what it does in OLM", () => {
  const [[, header], ...rows] = linesOf("ranges.tsv").map((line) => line.split("\t"));
  const versions = header.replace("matches among: ", "").split(" ");
  const matchesOf = (range) => {
    const constraint = parseConstraint(range);
    return constraint ? versions.filter((version) => constraint(parseVersion(version))).join(" ") : "(invalid)";
  };
  expect(rows).toHaveLength(128);
  expect(rows.map(([range]) => [range, matchesOf(range)])).toEqual(rows);
});
