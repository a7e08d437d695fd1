import { expect, test } from "vitest";
import { graphsOfLines } from "../../../src/fbc/graph/served-graphs.ts";
import { byPackage } from "../../../src/plan/catalog.ts";
import { readExtension } from "../../../src/plan/extension.ts";
import { impact } from "../../../src/plan/impact.ts";
import { plan } from "../../../src/plan/plan.ts";
import { clusterExtension } from "../../support/olm.ts";
import { packageOf } from "../../support/packages.ts";

const V1 = { "1.0.0": {} };
const V2 = { ...V1, "1.1.0": {} };
const OTHER_IMAGE = "registry.example/a:rebuilt";
const modes = (...types) => ({ csv: { installModes: types.map((type) => ({ type, supported: true })) } });

async function catalogOf(versions, name = "main", priority = 0) {
  const records = Array.isArray(versions) ? versions : packageOf("a", versions);
  const graphs = await graphsOfLines(
    records.map((record) => JSON.stringify(record)),
    new Set(["a"]),
  );
  return { name, priority, labels: {}, packages: byPackage(graphs) };
}

function extensionOf({ bundle, watchNamespace, conditions, ...catalog } = {}) {
  const object = clusterExtension("e", "a", { installed: "1.0.0", ...catalog });
  Object.assign(object.status.install.bundle, bundle);
  object.status.conditions = conditions;
  object.spec.config = { inline: { watchNamespace } };
  return readExtension(object);
}

const impactOf = async (before, after, extension) =>
  impact([extensionOf(extension)], [await catalogOf(before)], [await catalogOf(after)]);

const release = (number, entry) => ({ name: `a-v1.0.0-${number}`, version: "1.0.0", release: String(number), entry });
const RUNS_RELEASE_2 = { bundle: { name: "a-v1.0.0-2", release: "2" } };
const [record, channel, bundle] = packageOf("a", V1);

test.each([
  ["adds an upgrade", V1, V2, {}, []],
  ["adds an upgrade on the way of another", V2, { ...V2, "1.2.0": {} }, {}, []],
  [
    "leaves an API's loss as it was planned",
    { ...V1, "1.1.0": { kinds: [] } },
    { ...V1, "1.1.0": { kinds: [] }, "1.2.0": { kinds: [] } },
    {},
    [],
  ],
  ["leads to a lower version", V1, { "0.9.0": { entry: { replaces: "a.v1.0.0" } } }, {}, ["Downgrade"]],
  [
    "leads to a lower release",
    { two: release(2) },
    { one: release(1, { replaces: "a-v1.0.0-2" }) },
    RUNS_RELEASE_2,
    ["Downgrade"],
  ],
  [
    "gives the installed version another name and image",
    V1,
    { "1.0.0": { name: "a.renamed", image: OTHER_IMAGE } },
    {},
    ["ImageChanged"],
  ],
  ["rebuilds the next version without an API", V2, { ...V1, "1.1.0": { kinds: [] } }, {}, ["ApiRemoved"]],
  ["rebuilds the next version as another image", V2, { ...V1, "1.1.0": { image: OTHER_IMAGE } }, {}, ["ImageChanged"]],
  [
    "takes back an image that OLM may be applying",
    { "1.0.0": { image: OTHER_IMAGE } },
    V1,
    { conditions: [{ type: "Installed", status: "True", message: `Installed bundle ${bundle.image} successfully` }] },
    ["ImageChanged"],
  ],
  ["withdraws the version that OLM may be rolling out", V2, V1, {}, ["Unresolvable"]],
  [
    "withdraws it, but leads on from it",
    V2,
    { ...V1, "1.2.0": { entry: { replaces: "a.v1.0.0", skips: ["a.v1.1.0"] } } },
    {},
    [],
  ],
  ["adds a bundle without the install mode", V1, { ...V1, "1.1.0": modes("OwnNamespace") }, {}, ["Unresolvable"]],
  [
    "adds a bundle that cannot watch one namespace",
    V1,
    { ...V1, "1.1.0": modes("AllNamespaces") },
    { watchNamespace: "e" },
    ["Unresolvable"],
  ],
  [
    "adds a bundle that owns an API service",
    V1,
    { ...V1, "1.1.0": { csv: { apiServiceDefinitions: { owned: [{}] } } } },
    {},
    ["Unresolvable"],
  ],
  [
    "repeats the installed bundle with another image",
    V1,
    [record, channel, bundle, { ...bundle, image: OTHER_IMAGE }],
    {},
    ["ImageChanged"],
  ],
  ["has a field of the wrong type", V1, [{ ...record, description: 7 }, channel, bundle], {}, ["Unresolvable"]],
  ["leaves a failing extension as it is", V1, V2, { version: "9.x" }, []],
  ["takes a failing extension's package", V1, packageOf("b", V1), { version: "9.x" }, ["Unresolvable"]],
  ["takes a failing extension's bundle", V1, { "2.0.0": {} }, { version: "9.x" }, ["Unresolvable"]],
  [
    "changes a failing extension's image",
    V1,
    { "1.0.0": { image: OTHER_IMAGE } },
    { version: "9.x" },
    ["ImageChanged"],
  ],
])("an update that %s", async (_, before, after, extension, harms) => {
  const { extensions, doubts } = await impactOf(before, after, extension);
  expect([extensions.flatMap((each) => each.harms), doubts]).toEqual([harms, []]);
});

test("an update that draws an extension to a catalog of higher priority", async () => {
  const home = await catalogOf(V1, "home");
  const [before, after] = [await catalogOf(packageOf("b", V1), "main", 1), await catalogOf(V1, "main", 1)];
  expect(impact([extensionOf()], [home, before], [home, after]).extensions[0].harms).toEqual(["CatalogChanged"]);
});

test("the image in the status counts for more than the one in the catalog", async () => {
  const conditions = [{ type: "Installed", status: "True", message: `Installed bundle ${OTHER_IMAGE} successfully` }];
  expect((await impactOf(packageOf("b", V1), V1, { conditions })).extensions[0].harms).toEqual(["ImageChanged"]);
});

test.each([
  ["OLM cannot tell what is installed", V1, V2, { conditions: [{ type: "Installed", status: "Unknown" }] }],
  [
    "OLM is rolling out a bundle",
    V1,
    V2,
    { conditions: [{ type: "Progressing", status: "True", reason: "RollingOut" }] },
  ],
  ["no catalog describes the installed bundle", { "0.1.0": {} }, { "1.1.0": { entry: { replaces: "a.v1.0.0" } } }, {}],
])("the impact is in doubt when %s", async (reason, before, after, extension) => {
  expect((await impactOf(before, after, extension)).doubts).toEqual([
    { extension: "e", reason: expect.stringContaining(reason.slice(0, 15)) },
  ]);
});

test("an extension whose release stands beside its version is up to date with that build", async () => {
  const extension = extensionOf({ bundle: { name: "a.v1.0.0+2", release: "2" } });
  expect(plan([extension], [await catalogOf({ "1.0.0+2": {} })]).extensions[0]).toMatchObject({
    outcome: "UpToDate",
    steps: [],
  });
});
