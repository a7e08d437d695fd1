import { expect, it } from "vitest";
import { configMapsUnpacker } from "../../../src/unpack/sources/config-maps/unpacker.ts";
import { failureOf, fetchTree, sourceContext, treeOf } from "../../support/sources.ts";

const configMaps = configMapsUnpacker();
const identityOf = async (data) =>
  configMaps.identity(await configMaps.resolve([{ name: "a" }], undefined, sourceContext({ "ConfigMap/a": data })));

it("puts each ConfigMap's keys under its path", async () => {
  const context = sourceContext({ "ConfigMap/a": { "x.json": "1", empty: "" }, "ConfigMap/b": { "x.json": "2" } });
  const spec = [{ name: "a" }, { name: "b", path: "/deep/./er/" }];
  expect(await fetchTree(configMaps, spec, context)).toEqual({ "x.json": "1", empty: "", "deep/er/x.json": "2" });
});

it("knows content by its keys and values, not by their order", async () => {
  expect(await identityOf({ a: "1", b: "2" })).toEqual(await identityOf({ b: "2", a: "1" }));
  expect(await identityOf({ a: "1", b: "2" })).not.toEqual(await identityOf({ a: "1b2" }));
  expect(await identityOf({ a: "1" })).not.toEqual(await identityOf({ b: "1" }));
});

it.each([
  [[{ name: "a" }, { name: "b", path: "." }], "InvalidSource", 'ConfigMaps "a" and "b" both hold x'],
  [
    [{ name: "b", path: "x/y" }, { name: "a" }],
    "InvalidSource",
    'x is a file of ConfigMap "a" and a directory for ConfigMap "b"',
  ],
  [[{ name: "a" }, { name: "gone" }], "NotFound", 'ConfigMap "gone" does not exist'],
  [[{ name: "odd" }], "InvalidSource", 'key "../x" is not a file\'s name'],
])("refuses %j by name", async (spec, reason, words) => {
  const context = sourceContext({
    "ConfigMap/a": { x: "1" },
    "ConfigMap/b": { x: "2" },
    "ConfigMap/odd": { "../x": "" },
  });
  const failure = await failureOf(configMaps.resolve(spec, undefined, context));
  expect(failure).toEqual({ reason, message: expect.stringContaining(words), retry: "onChange" });
});

it("does not pass off an edit as the content that was resolved", async () => {
  const data = { x: "1" };
  const context = sourceContext({ "ConfigMap/a": data });
  const exact = await configMaps.resolve([{ name: "a" }], undefined, context);
  data.x = "2";
  expect(await failureOf(treeOf(configMaps.entries(exact, context)))).toMatchObject({
    reason: "SourceChanged",
    retry: "withBackoff",
  });
});
