import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { beforeAll, describe, expect, test } from "vitest";
import { bulkyRecords, makeRevision } from "../../support/archives.ts";
import { digestOf, packageRecords, temporaryDirectory } from "../../support/catalogs.ts";
import { runPlugin } from "../../support/plugin.ts";
import { access, startService } from "../../support/service.ts";
import { hasTools, toolPath } from "../../support/tools.ts";
import { untar } from "../../support/untar.ts";
import { waitFor } from "../../support/wait.ts";

let first, second;
beforeAll(async () => {
  [first, second] = [await makeRevision(packageRecords("alpha")), await makeRevision(bulkyRecords(2 ** 20))];
});

const REPOSITORY = "/v2/catalogs/a";
const tagOf = ({ digest }) => digest.slice(7);
const codeOf = (reply) => [reply.status, reply.json().errors[0].code];
const basic = (password) => ({ authorization: `Basic ${btoa(`anyone:${password}`)}` });

async function serving(options) {
  const server = await startService({ access, ...options });
  for (const revision of [first, second]) await server.publish("a", revision);
  return { ...server, image: `127.0.0.1:${server.port}/catalogs/a` };
}

test("each kept revision has a tag, and tags come in pages", async () => {
  const { get } = await serving();
  const tags = [...[first, second].map(tagOf).sort((a, b) => (a < b ? -1 : 1)), "latest"];
  const page = await get(`${REPOSITORY}/tags/list?n=2`);
  const rest = await get(/<(.*)>/.exec(page.headers.link)[1]);
  expect([page.json(), rest.json().tags, rest.headers.link]).toEqual([
    { name: "catalogs/a", tags: tags.slice(0, 2) },
    ["latest"],
    undefined,
  ]);
});

test("a manifest and its blobs have the digests that name them, whole and in ranges", async () => {
  const { get, request } = await serving();
  const manifest = await get(`${REPOSITORY}/manifests/latest`);
  const digest = digestOf(manifest.body);
  const head = await request(`${REPOSITORY}/manifests/${digest}`, { method: "HEAD" });
  expect(head.headers).toMatchObject({ "docker-content-digest": digest, "content-length": `${manifest.body.length}` });
  for (const blob of [manifest.json().config, ...manifest.json().layers]) {
    const { body } = await get(`${REPOSITORY}/blobs/${blob.digest}`, { "accept-encoding": "gzip" });
    expect([digestOf(body), body.length]).toEqual([blob.digest, blob.size]);
    const part = await get(`${REPOSITORY}/blobs/${blob.digest}`, { range: `bytes=20-${blob.size - 9}` });
    expect([part.status, part.body.equals(body.subarray(20, -8))]).toEqual([206, true]);
  }
});

test("an image has the same digest on another replica and after a restart", async () => {
  const digestAt = async ({ get }) => (await get(`${REPOSITORY}/manifests/latest`)).headers["docker-content-digest"];
  const [one, two] = [await serving(), await serving()];
  const digest = await digestAt(one);
  await one.service.close();
  const again = await startService({ world: one.world, directory: one.directory });
  expect([await digestAt(two), await digestAt(again)]).toEqual([digest, digest]);
});

test("errors have the specification's codes, and a push is refused", async () => {
  const { get, request } = await serving();
  const replies = [
    await get("/v2/catalogs/b/manifests/latest"),
    await get(`${REPOSITORY}/manifests/v1`),
    await get(`${REPOSITORY}/blobs/${digestOf("")}`),
    await request(`${REPOSITORY}/blobs/uploads/`, { method: "POST" }),
    await request(`${REPOSITORY}/manifests/latest`, { method: "PUT", body: "{}" }),
  ];
  expect(replies.map(codeOf)).toEqual([
    [404, "NAME_UNKNOWN"],
    [404, "MANIFEST_UNKNOWN"],
    [404, "BLOB_UNKNOWN"],
    [405, "UNSUPPORTED"],
    [405, "UNSUPPORTED"],
  ]);
});

test("a protected catalog asks for a token as the password", async () => {
  const { get, world } = await serving();
  world.set("a", {}, { readAccess: "RBAC" });
  const path = `${REPOSITORY}/manifests/latest`;
  expect(await get(path)).toMatchObject({
    status: 401,
    headers: { "www-authenticate": expect.stringMatching(/^Basic /) },
  });
  expect(codeOf(await get(path, basic("may-read-b")))).toEqual([403, "DENIED"]);
  expect((await get(path, basic("may-read-a"))).status).toBe(200);
});

test("an image that no status names stays while a mirror names it", async () => {
  let refs;
  const { get, world, store, deliver } = await serving({ sweepGraceMs: 100, mirroredRefs: () => refs });
  const digest = (await get(`${REPOSITORY}/manifests/${tagOf(first)}`)).headers["docker-content-digest"];
  refs = [`service.svc/catalogs/a@${digest}`];
  world.set("a", { history: [] }, { olm: {} });
  await deliver("a", await makeRevision(packageRecords("unnamed")));
  await waitFor(() => store.list().length === 2);
  expect((await get(`${REPOSITORY}/manifests/${digest}`)).status).toBe(200);
  refs = [];
  await waitFor(() => store.list().length === 1);
});

describe.skipIf(!hasTools("crane", "skopeo"))("real clients", () => {
  const run = async (program, ...args) => {
    const env = { HOME: temporaryDirectory(), PATH: process.env.PATH };
    return (await promisify(execFile)(toolPath(program), args, { env, encoding: "buffer", maxBuffer: 2 ** 26 })).stdout;
  };

  test("crane and our own read an open catalog beside a protected one", async () => {
    const { image, world } = await serving();
    world.set("b", {}, { readAccess: "RBAC" });
    await run("crane", "validate", "--remote", image);
    const files = await untar(await run("crane", "export", `${image}:${tagOf(first)}`, "-"));
    expect(files.get("configs/catalog.json").toString()).toBe(first.text);
    expect(digestOf((await runPlugin(["unpack", "--plain-http", `${image}:latest`])).stdout)).toBe(second.digest);
  });

  test("skopeo copies a protected one, with its label", async () => {
    const { image, world } = await serving();
    world.set("a", {}, { readAccess: "RBAC" });
    const directory = temporaryDirectory();
    const flags = ["--src-tls-verify=false", "--src-creds=anyone:may-read-a"];
    await run("skopeo", "--insecure-policy", "copy", ...flags, `docker://${image}`, `dir:${directory}`);
    const { config } = JSON.parse(readFileSync(join(directory, "manifest.json")));
    const { Labels } = JSON.parse(readFileSync(join(directory, tagOf(config)))).config;
    expect(Labels).toEqual({ "operators.operatorframework.io.index.configs.v1": "/configs" });
  });
});
