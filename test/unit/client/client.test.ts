import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { CatalogClient } from "../../../src/client/index.ts";
import { sendWithNode } from "../../../src/client/send.ts";
import { bulkyRecords, makeRevision } from "../../support/archives.ts";
import { packageRecords, temporaryDirectory } from "../../support/catalogs.ts";
import { access, startService } from "../../support/service.ts";
import { freePort, waitFor } from "../../support/wait.ts";

let first, second;
beforeAll(async () => {
  first = await makeRevision(packageRecords("alpha"));
  second = await makeRevision([...packageRecords("alpha"), ...bulkyRecords(2 ** 20)]);
});

const collect = (records) => Readable.from(records).toArray();

async function serving(options, serviceOptions) {
  const server = await startService(serviceOptions);
  await server.publish("a", first);
  return { ...server, client: new CatalogClient({ url: server.url, send: sendAndClose, ...options }) };
}

/** Kept-alive connections would cost each test the server's farewell second. */
const sendAndClose = (request) => sendWithNode({ ...request, headers: { ...request.headers, connection: "close" } });

test("it reads every route, of the served revision or a given one", async () => {
  const { client, publish } = await serving({ send: undefined });
  await publish("a", second);
  const earlier = { revision: first.digest };
  expect((await client.list()).map(({ name }) => name)).toEqual(["a"]);
  expect((await client.status("a")).revision.digest).toBe(second.digest);
  expect(await collect(client.records("a"))).toEqual(second.records);
  expect(await collect(client.records("a", earlier))).toEqual(first.records);
  expect(await collect(client.metas("a", { schema: "olm.package", name: "alpha" }))).toEqual([first.records[0]]);
  expect(await client.package("a", "alpha")).toEqual(first.records);
  expect(await client.packages("a", { q: "bulky" })).toMatchObject([{ name: "bulky", bundles: 1 }]);
  expect(await client.packages("a", { q: "bulky", ...earlier })).toEqual([]);
  expect(await client.findings("a", earlier)).toEqual([]);
  expect((await client.diff("a", first.digest)).packages.added).toEqual(["bulky"]);
});

test("a refusal has the server's status and words", async () => {
  const { client } = await serving();
  await expect(client.status("b")).rejects.toMatchObject({ status: 404, message: expect.stringContaining('"b"') });
  await expect(client.findings("a", { revision: second.digest })).rejects.toMatchObject({ status: 410 });
  await expect(client.package("a", "..")).rejects.toThrow("is not a name");
  expect(() => new CatalogClient({ url: "localhost:8080" })).toThrow("http://");
});

test.each([
  ["other records", {}, () => first.text.replace("alpha", "omega"), "discard them"],
  ["too few records", {}, () => first.text.replace(/.*\n$/, ""), "discard them"],
  ["cut gzip", { "content-encoding": "gzip" }, () => gzipSync(first.text).subarray(0, 100), "cut short"],
  ["a web page", {}, () => "<html>\n", "not JSON"],
])("a full read of %s fails", async (_, headers, body, words) => {
  const send = async () => Object.assign(Readable.from([Buffer.from(body())]), { statusCode: 200, headers });
  const client = new CatalogClient({ url: "http://127.0.0.1", send });
  await expect(collect(client.records("a", { revision: first.digest }))).rejects.toThrow(words);
});

test("it retries a 503 until there is content", async () => {
  const { client, world, publish, metrics } = await serving();
  world.set("b", {});
  const reading = collect(client.records("b"));
  await waitFor(async () => (await metrics.metrics()).includes('code="503"'));
  await publish("b", first);
  expect(await reading).toEqual(first.records);
});

test("retries end with their time, or with the signal", async () => {
  const url = `http://127.0.0.1:${await freePort()}`;
  await expect(new CatalogClient({ url, retryMs: 300 }).list()).rejects.toThrow(`cannot reach ${url}`);
  const listing = new CatalogClient({ url }).list({ signal: AbortSignal.timeout(50) });
  await expect(listing).rejects.toMatchObject({ name: expect.stringMatching(/Abort|Timeout/) });
});

test("it follows the status when the revision goes between its two requests", async () => {
  const server = await serving({
    async send(request) {
      if (request.url.pathname.includes(first.digest)) {
        await server.publish("a", second);
        server.world.set("a", { history: [] });
      }
      return sendAndClose(request);
    },
  });
  expect(await collect(server.client.records("a"))).toEqual(second.records);
});

test("behind a proxy it keeps the base path, and sends a fresh token in X-Catalog-Token", async () => {
  const { url } = await serving({}, { access, readDefaults: () => ({ access: "RBAC" }) });
  let token = "may-read-a\n";
  const client = new CatalogClient({
    url: `${url}/proxy/`,
    token: () => token,
    tokenHeader: "X-Catalog-Token",
    send: ({ url: { pathname }, headers: { authorization: _stripped, ...headers } }) =>
      sendAndClose({ url: new URL(pathname.slice("/proxy".length), url), headers }),
  });
  expect(await collect(client.records("a"))).toEqual(first.records);
  token = "expired";
  await expect(client.status("a")).rejects.toMatchObject({ status: 401 });
});

test("a watch calls back once for each publish, again after a failure, and never for a stale status", async () => {
  let looks = 0;
  const { client, world, publish } = await serving({ send: (request) => (looks++, sendAndClose(request)) });
  const [seen, errors, stopping] = [[], [], new AbortController()];
  const onRevision = ({ digest }) => {
    if (seen.push(digest) === 1) throw new Error("not now");
  };
  const options = { signal: stopping.signal, intervalMs: 5, onError: ({ message }) => errors.push(message) };
  const watching = client.watch("a", onRevision, options);
  await waitFor(() => seen.length === 2);
  const stale = world.catalogs.get("a").status;
  await publish("a", second);
  await waitFor(() => seen.length === 3);

  world.set("a", stale);
  looks = 0;
  await waitFor(() => looks > 2);
  expect(seen).toHaveLength(3);
  world.serve("a", first);
  await waitFor(() => seen.length === 4);
  stopping.abort();
  await watching;
  expect([seen, errors]).toEqual([[first, first, second, first].map(({ digest }) => digest), ["not now"]]);
});

test("without onError, a watch ends at a failure", async () => {
  await expect((await serving()).client.watch("b", () => {})).rejects.toMatchObject({ status: 404 });
});

test("the client loads no server code and no library", async () => {
  const options = { bundle: true, platform: "node", write: false, metafile: true };
  const { metafile } = await build({ entryPoints: ["src/client/index.ts"], ...options });
  expect(Object.keys(metafile.inputs).filter((path) => !/^src\/(client|api)\//.test(path))).toEqual([]);
  expect(readFileSync("dist/client.js", "utf8")).toContain("CatalogClient");
});

test("the example controller logs each published revision and stops on SIGTERM", async () => {
  const { url, publish } = await serving({}, { access, readDefaults: () => ({ access: "RBAC" }) });
  const tokenFile = join(temporaryDirectory(), "token");
  writeFileSync(tokenFile, "may-read-a");
  const env = { CATALOG: "a", CATALOG_URL: url, TOKEN_FILE: tokenFile };
  const reader = spawn(process.execPath, ["examples/reader/reader.js"], { env, stdio: ["ignore", "pipe", "inherit"] });
  onTestFinished(() => reader.kill("SIGKILL"));
  const lines = createInterface(reader.stdout)[Symbol.asyncIterator]();
  const nextLine = async () => JSON.parse((await lines.next()).value);
  expect(await nextLine()).toEqual({ catalog: "a", digest: first.digest, packages: 1 });
  await publish("a", second);
  expect(await nextLine()).toEqual({ catalog: "a", digest: second.digest, packages: 2 });
  reader.kill("SIGTERM");
  expect(await once(reader, "exit")).toEqual([0, null]);
});
