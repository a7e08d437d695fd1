// The answers of operator-controller's own renderer and CRD preflight.
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { describe, expect, test } from "vitest";
import { compare } from "../../../src/bundle/compare.ts";
import { crdObject, crdOf } from "../../../src/bundle/crd/crd.ts";
import { preflight } from "../../../src/bundle/crd/preflight.ts";
import { factsOf } from "../../../src/bundle/read/bundle.ts";
import { realBundles } from "../../support/bundles.ts";

const linesOf = (path) =>
  readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
const fixture = (name) => new URL(`../../fixtures/bundles/${name}`, import.meta.url);
const sorted = (findings) =>
  findings.map(({ crd, version, path, check }) => [crd, version, path, check].join(" ")).sort();

function preflightOf({ old, new: next, storedVersions }) {
  return preflight(crdOf(crdObject.parse({ ...old, status: { storedVersions } })), crdOf(crdObject.parse(next)));
}

test.each(linesOf(fixture("crd-cases.jsonl")))("the preflight finds what OLM does for $name", (given) => {
  const { unsafe, chancy } = preflightOf(given);
  expect([sorted(unsafe), chancy]).toEqual([
    sorted(given.unsafe.map((it) => ({ ...it, crd: given.new.metadata.name }))),
    [],
  ]);
});

test("a mismatch that OLM forgives only by chance is told apart", () => {
  const { unsafe, chancy } = preflightOf(JSON.parse(readFileSync(fixture("crd-case-random.json"), "utf8")));
  expect([unsafe, chancy]).toMatchObject([[], [{ check: "required", version: "v1alpha1 -> v1" }]]);
});

/** From a phrase of OLM's error to one of ours. */
const CAUSES = [
  ["annotations.yaml: no such", "annotations.yaml is missing"],
  ["package name is empty", "names no package"],
  ["no ClusterServiceVersion", "has no ClusterServiceVersion"],
  ["does not support AllNamespaces", "install mode AllNamespaces"],
  ["subdirectories", "may hold no folder"],
  ["cannot unmarshal string", "no Kubernetes object"],
  ["'Kind' is missing", "kind: is missing"],
  ["unsupported resource", "a bundle may not hold"],
  ["cannot unmarshal bool", "expected string, received boolean"],
  ["olm.properties", "olm.properties is not JSON"],
  ["properties.yaml", "properties.yaml: properties"],
  ["apiServiceDefintions", "owns API services"],
  ["duplicate strategy deployment", "two deployments"],
  ["RFC 1123", "is no DNS subdomain"],
  ["duplicate custom resource", "two CRDs"],
  ["not found in bundle", "is not in the bundle"],
  ["non-existent deployment", "missing deployment"],
  ["duplicate webhook", "two webhooks"],
  ["forbidden rule", "forbidden rule"],
  ["conversion webhooks are only", "its only install mode"],
  ["reference same custom", "two conversion webhooks"],
  ["not owned bundle", "is not owned"],
  ["preserveUnknownFields", "preserveUnknownFields"],
];

const causeOf = (error) => (error ? expect.stringContaining(CAUSES.find(([theirs]) => error.includes(theirs))[1]) : "");
const compared = (from, to) =>
  compare({ from, to, live: new Map(from?.crds.map((crd) => [crd.name, crd])), installMode: "AllNamespaces" });

test.each(linesOf(fixture("render-cases.jsonl")))("rendering ends as in OLM for $name", ({ files, renderError }) => {
  expect(compared(undefined, factsOf(new Map(Object.entries(files)))).renderError).toEqual(causeOf(renderError));
});

describe.skipIf(!process.env.BUNDLE_DATA)("real upgrades", () => {
  test("each gets OLM's verdict, finding for finding", () => {
    const root = realBundles();
    const known = new Map();
    function factsIn(folder) {
      const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
      const paths = files.map(({ parentPath, name }) => join(parentPath, name));
      return factsOf(new Map(paths.map((path) => [relative(folder, path), readFileSync(path, "utf8")])));
    }
    const read = (...names) => {
      const folder = join(root, "bundles", ...names);
      return known.get(folder) ?? known.set(folder, factsIn(folder)).get(folder);
    };
    const upgrades = linesOf(join(root, "expected.jsonl"));
    expect(upgrades.length).toBeGreaterThan(100);
    for (const { package: name, from, to, ...wanted } of upgrades) {
      const found = compared(read(name, from), read(name, to));
      const immutable = found.immutable.filter(({ why }) => /selector|roleRef/.test(why)).map(({ object }) => object);
      expect
        .soft(
          [
            found.renderError,
            sorted(found.unsafe),
            found.chancy,
            found.crdsRemoved.sort(),
            immutable.sort(),
            found.gainedRules.length > 0,
          ],
          `${name} ${from} to ${to}`,
        )
        .toEqual([
          causeOf(wanted.renderError),
          sorted(wanted.unsafe),
          [],
          wanted.crdsRemoved,
          wanted.immutableChanged,
          wanted.gainsRules,
        ]);
    }
  });
});
