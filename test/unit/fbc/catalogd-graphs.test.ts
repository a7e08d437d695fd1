import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { graphsOfCatalogd } from "../../../src/fbc/graph/catalogd-graphs.ts";

const records = ["a", "b", "c"].flatMap((name) => [
  { schema: "olm.package", name, defaultChannel: "stable" },
  { schema: "olm.channel", package: name, name: "stable", entries: [{ name: `${name}.v1` }] },
  { schema: "olm.bundle", package: name, name: `${name}.v1`, image: `registry.example/${name}:1` },
]);
const bodyOf = (some) => Readable.from(some.map((record) => Buffer.from(`${JSON.stringify(record)}\n`)));

async function read(answer, ...packages) {
  const paths = [];
  const get = async (path) => (paths.push(path), answer(new URL(path, "http://catalogd")));
  const graphs = await graphsOfCatalogd(get, new Set(packages));
  return { paths, images: graphs.flatMap(({ bundles }) => bundles.map(({ image }) => image)) };
}

test("where catalogd has metas, only the wanted packages are fetched", async () => {
  const metas = ({ searchParams }) => bodyOf(records.filter((each) => each.package === searchParams.get("package")));
  expect(await read(metas, "a", "x&y")).toEqual({
    paths: ["/api/v1/metas?package=a", "/api/v1/metas?package=x%26y"],
    images: ["registry.example/a:1"],
  });
});

test("where it has not, the whole catalog is streamed once", async () => {
  expect(await read(({ pathname }) => (pathname.endsWith("all") ? bodyOf(records) : undefined), "a", "c")).toEqual({
    paths: ["/api/v1/metas?package=a", "/api/v1/all"],
    images: ["registry.example/a:1", "registry.example/c:1"],
  });
});

test("a 404 or an error page does not pass for a catalog that lacks the packages", async () => {
  await expect(read(() => undefined, "a")).rejects.toThrow("no content");
  await expect(read(() => Readable.from([Buffer.from("<html>")]), "a")).rejects.toThrow("not one JSON record");
});
