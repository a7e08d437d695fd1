import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { canonicalLines, generateCatalog, packageRecords, temporaryDirectory } from "../../support/catalogs.ts";
import { fakeRegistry, serve as serveHttp } from "../../support/fake-registry.ts";
import { startCli, startServe } from "../../support/process.ts";
import { waitFor } from "../../support/wait.ts";

const lines = (name) => canonicalLines(packageRecords(name));
const catalog = (name, source) => ({
  apiVersion: "catalogd.operatorframework.io/v1beta1",
  kind: "Catalog",
  metadata: { name },
  spec: { source },
});
const configMap = (name, content) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name },
  data: { "c.json": content },
});
const FROM_MAP = catalog("c", { type: "configMaps", configMaps: [{ name: "m" }] });

function manifests(...objects) {
  const file = join(temporaryDirectory(), "manifests.yaml");
  const write = (...next) => writeFileSync(file, next.map((object) => JSON.stringify(object)).join("\n---\n"));
  write(...objects);
  return { file, write };
}

async function serve(args, options) {
  const server = await startServe(args, options);
  onTestFinished(() => server.stop());
  server.all = async (name) => (await fetch(`${server.url}/catalogs/${name}/api/v1/all`)).text();
  return server;
}

test("a directory is served at the URL that is printed, follows edits, and Ctrl-C leaves nothing behind", async () => {
  const [directory, TMPDIR] = [join(temporaryDirectory(), "My Operators"), temporaryDirectory()];
  mkdirSync(directory);
  writeFileSync(join(directory, "c.json"), lines("a"));
  const server = await serve([directory], { env: { TMPDIR } });
  const url = await server.until(() => server.stdout.trim());
  expect(url).toBe(`${server.url}/catalogs/my-operators/api/v1/all`);
  expect(await (await fetch(url)).text()).toBe(lines("a"));

  writeFileSync(join(directory, "c.json"), lines("edited"));
  await waitFor(async () => (await server.all("my-operators")) === lines("edited"));
  expect(await server.stop("SIGINT")).toBe(0);
  expect(readdirSync(TMPDIR)).toEqual([]);
});

test("manifests are watched: an edit is published, a fault changes nothing, and a removal deletes", async () => {
  const { file, write } = manifests(FROM_MAP, configMap("m", lines("a")));
  const server = await serve(["-f", file]);
  await waitFor(async () => (await server.all("c")) === lines("a"));
  write(FROM_MAP, configMap("m", lines("b")));
  await waitFor(async () => (await server.all("c")) === lines("b"));

  writeFileSync(file, "kind: [Catalog");
  await server.until(() => server.stderr.includes("the last good manifests stay in use"));
  expect(await server.all("c")).toBe(lines("b"));

  write({ ...FROM_MAP, kind: "catalog" }, configMap("m", lines("b")));
  await server.until(() => server.stderr.includes('no kind "catalog"; write Catalog (the last good manifests stay'));
  expect(await server.all("c")).toBe(lines("b"));

  write(configMap("m", lines("b")));
  await waitFor(async () => (await fetch(`${server.url}/catalogs/c/api/v1/all`)).status === 404);
});

test("a Retry-After that a Job or a look is given reaches the status, an hour away at most", async () => {
  const limit = (response) => response.writeHead(429, { "retry-after": "86400" }).end();
  const registry = await fakeRegistry({ intercept: ({ url }, response) => url.includes("/blobs/") && limit(response) });
  const { url } = await serveHttp((_, response) => limit(response));
  const { file } = manifests(
    catalog("image", { type: "image", image: registry.spec }),
    catalog("http", { type: "http", http: { url } }),
  );
  const anHourFromNow = () => Date.now() + 3600_000;
  const soonest = anHourFromNow();
  const server = await serve(["-f", file]);
  for (const [name, step] of Object.entries({ image: "attempt", http: "resolution" })) {
    const { notBefore } = await server.until(async () => (await server.status(name))?.[step]?.failure);
    expect(Date.parse(notBefore)).toBeGreaterThanOrEqual(soonest);
    expect(Date.parse(notBefore)).toBeLessThanOrEqual(anHourFromNow());
  }
});

test("manifests that name a Catalog twice are not applied in part", async () => {
  const { file, write } = manifests(FROM_MAP, configMap("m", lines("a")));
  const server = await serve(["-f", file]);
  await waitFor(async () => (await server.all("c")) === lines("a"));
  write(FROM_MAP, FROM_MAP);
  await server.until(() => server.stderr.includes("two Catalogs are named c"));
  write(FROM_MAP, configMap("m", lines("b")));
  await waitFor(async () => (await server.all("c")) === lines("b"));
  expect(server.stderr).not.toContain("NotFound");
});

test.each([
  [
    "a mistyped field",
    [catalog("c", { type: "image", image: { ref: "r.example/c:v1", pullSecrets: "x" } })],
    /"pullSecrets" in spec\.source\.image; write pullSecret$/,
  ],
  ["a type with no member", [catalog("c", { type: "git" })], /git is required when type is git/],
  ["a local path", [catalog("c", { type: "local", local: { path: "/etc" } })], /spec\.source/],
  ["one name twice", [FROM_MAP, FROM_MAP], /two Catalogs are named c/],
])("%s in a manifest is refused in one line", async (_, objects, message) => {
  const run = startCli(["serve", "--listen=127.0.0.1:0", "-f", manifests(...objects).file]);
  expect(await run.exited).toBe(1);
  expect(run.stderr.trim().split("\n")).toEqual([expect.stringMatching(message)]);
});

test.each([
  [["serve"]],
  [["serve", "--lisen", "x"]],
  [["serve", ".", "--listen", "8080"]],
  [["controller", "--global-pull-secret", "x"]],
])("%j is a wrong call", async (args) => {
  const run = startCli(args);
  expect(await run.exited).toBe(2);
  expect(run.stderr.trim().split("\n")).toEqual([expect.stringMatching(/^error: /)]);
});

test("a port or a data folder that is in use is named, with the fix", async () => {
  const [{ file }, data] = [manifests(), temporaryDirectory()];
  const { url } = await serve(["-f", file, "--data-dir", data]);
  const port = startCli(["serve", "-f", file, "--listen", new URL(url).host]);
  const folder = startCli(["serve", "-f", file, "--data-dir", data, "--listen=127.0.0.1:0"]);
  expect([await port.exited, await folder.exited]).toEqual([1, 1]);
  expect(port.stderr).toContain("it is in use; choose another address");
  expect(folder.stderr).toContain("--data-dir");
});

test("after kill -9 at any moment of an update, a restart serves the old or the new revision whole, and no litter stays", async () => {
  const [directory, data] = [join(temporaryDirectory(), "c"), temporaryDirectory()];
  const generate = (seed) =>
    generateCatalog(directory, { packages: 10, bundles: 5, bundleBytes: 100_000, seed }).sha256;
  const servedBy = async (server) =>
    createHash("sha256")
      .update(await server.all("c"))
      .digest("hex");
  let old = generate(0);
  let server = await serve([directory, "--data-dir", data]);
  await waitFor(async () => (await servedBy(server)) === old);

  const incoming = () => readdirSync(data, { recursive: true }).some((path) => /store\/scratch\/./.test(path));
  const moments = [
    (log) => log.includes("in Job"),
    (log) => incoming() || log.includes("stored an upload"),
    (log) => log.includes("stored an upload"),
  ];
  for (const [index, hasCome] of moments.entries()) {
    const from = server.stderr.length;
    const next = generate(index + 1);
    await waitFor(() => hasCome(server.stderr.slice(from)), { interval: 1 });
    await server.stop("SIGKILL");
    server = await serve([directory, "--data-dir", data]);
    expect([old, next]).toContain(await servedBy(server));
    await waitFor(async () => (await servedBy(server)) === next);
    old = next;
  }
  await server.stop("SIGTERM");
  expect(readdirSync(data, { recursive: true }).filter((path) => /scratch\/|partial/.test(path))).toEqual([]);
  expect(incoming()).toBe(false);
});

test("statuses from a newer release are refused and left alone", async () => {
  const data = temporaryDirectory();
  const file = join(data, "catalog-unpacker/catalogs/uid.json");
  mkdirSync(join(file, ".."), { recursive: true });
  writeFileSync(file, '{"format":2}');
  const run = startCli(["serve", "-f", manifests().file, "--data-dir", data]);
  expect(await run.exited).toBe(1);
  expect(run.stderr).toContain("newer release");
  expect(readFileSync(file, "utf8")).toBe('{"format":2}');
  rmSync(file);
});

test("a server that changes its body under the same ETag does not leave the Catalog stuck", async () => {
  let answers = 0;
  const source = createServer((request, response) => {
    if (request.headers["if-none-match"]) return response.writeHead(304).end();
    return response.writeHead(200, { etag: '"always"' }).end(lines(answers++ === 0 ? "first" : "second"));
  }).listen(0, "127.0.0.1");
  onTestFinished(() => source.close());
  await once(source, "listening");
  const server = await serve([`http://127.0.0.1:${source.address().port}/c.json`]);
  await waitFor(async () => (await server.all("c")) === lines("second"));
  expect(server.stderr).toContain("SourceChanged");
});
