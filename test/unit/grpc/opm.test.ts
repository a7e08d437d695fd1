// The answers of `opm serve`, and its bytes.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { graphsOfCatalogSource } from "../../../src/grpc/client.ts";
import { realCatalog, sha256 } from "../../support/catalogs.ts";
import { connect } from "../../support/olm-v0.ts";
import { startServe } from "../../support/process.ts";

const FIXTURES = join(import.meta.dirname, "../../fixtures/grpc");
const answers = JSON.parse(readFileSync(join(FIXTURES, "answers.json"), "utf8"));

let server, client;

beforeAll(async () => {
  server = await startServe([join(FIXTURES, "catalog"), "--grpc-listen=127.0.0.1:0"]);
  await server.until(() => server.stdout);
  client = connect(server.grpc, "anything.example:50051");
});
afterAll(() => (client?.close(), server?.stop()));

const plain = (value) =>
  "structValue" in value
    ? fromStruct(value.structValue)
    : (value.listValue?.values?.map(plain) ?? value.stringValue ?? value.numberValue ?? value.boolValue ?? null);
const fromStruct = ({ fields }) => Object.fromEntries(fields.map(({ key, value }) => [key, plain(value)]));

/** Their readers parse the JSON inside texts. */
function comparable(replies, isUnordered) {
  const parse = (key, value) => {
    if (key === "object") return value.map((each) => JSON.parse(each));
    return key === "csvJson" || key === "value" ? JSON.parse(value) : value;
  };
  const parsed = JSON.parse(JSON.stringify(replies), parse);
  const keyOf = (reply) => JSON.stringify(reply, Object.keys(reply).sort());
  return isUnordered ? parsed.sort((a, b) => keyOf(a).localeCompare(keyOf(b))) : parsed;
}

test.each(answers)(
  "$method $request agrees with opm",
  async ({ method, request, metadata, unordered, ...expected }) => {
    const got = await client.call(method, request, metadata).then(
      (replies) => ({ status: 0, replies: method.includes("Experimental") ? replies.map(fromStruct) : replies }),
      ({ code, details }) => ({ status: code, error: details, replies: [] }),
    );
    // The gRPC library words its own errors.
    if (expected.status === 12) got.error = expected.error;
    expect({ ...got, replies: comparable(got.replies, unordered) }).toEqual({
      ...expected,
      replies: comparable(expected.replies, unordered),
    });
  },
);

const hashOfListBundles = async (from) => sha256(Buffer.concat(await from.raw("ListBundles")));

test("ListBundles is byte for byte opm's", async () => {
  expect(await hashOfListBundles(client)).toBe("6121da25f295ea757a79039b39282940853955dfd3b540c8124dbf0eccfc3c48");
});

test.skipIf(!process.env.CATALOG_DATA)("so it is on a real catalog, whose icons come without line breaks", async () => {
  const real = await startServe([realCatalog("newest-yaml").directory, "--grpc-listen=127.0.0.1:0"]);
  const olm = connect(real.grpc);
  onTestFinished(() => (olm.close(), real.stop()));
  await real.until(() => real.stdout);
  expect(await hashOfListBundles(olm)).toBe("2487bb093a3b08e623f5a36ec7c44392646268d8178350407c9a460ae127ac98");
  const [{ defaultChannelName: channelName }] = await olm.call("GetPackage", { name: "linstor-operator" });
  const [{ csvJson }] = await olm.call("GetBundleForChannel", { pkgName: "linstor-operator", channelName });
  expect(JSON.parse(csvJson).spec.icon[0].base64data).toMatch(/^\S+$/);
});

test("what is read over gRPC has the channels and properties of the catalog itself", async () => {
  const own = (await (await fetch(`${server.url}/catalogs/catalog/api/v1/graphs`)).json()).graphs;
  const view = ({ name, defaultChannel, channels, bundles, properties }) => ({
    name,
    defaultChannel,
    channels: channels.map((it) => [
      it.name,
      it.entries.map((entry) => [entry.name, entry.replaces, entry.skips ?? [], entry.skipRange]).sort(),
    ]),
    bundles: bundles.map((it) => [it.name, it.version, it.image, it.properties.map((place) => properties[place])]),
  });
  expect((await graphsOfCatalogSource(server.grpc, new AbortController().signal)).map(view)).toEqual(own.map(view));
});

test("reflection describes the services, as grpcurl asks for them", async () => {
  const [listed, described, absent] = await client.reflect([
    [7, "*"],
    [4, "api.Registry"],
    [4, "other.Service"],
  ]);
  expect(listed).toContain("api.Registry");
  expect(described).toContain("GetBundleInChannelRequest");
  expect(absent).toContain("no such file or symbol");
});
