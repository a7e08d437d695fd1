import { gunzipSync } from "node:zlib";
import { beforeAll, describe, expect, test } from "vitest";
import { makeRevision, damage } from "../../support/archives.ts";
import { canonicalLines, packageRecords } from "../../support/catalogs.ts";
import { access, bearer, startService } from "../../support/service.ts";

const API = "/catalogs/a/api/v1";
const GZIP = { "accept-encoding": "gzip" };
const versions = (count) => Array.from({ length: count }, (_, minor) => `1.${minor}.0`);

let first, second;
beforeAll(async () => {
  first = await makeRevision([...packageRecords("alpha"), ...packageRecords("gone"), ...packageRecords("same")]);
  second = await makeRevision([
    ...packageRecords("alpha", versions(5)),
    ...packageRecords("beta", versions(100)),
    ...packageRecords("same"),
    { schema: "example.note", package: "alpha", name: "ü & ?" },
    { package: "alpha", name: "no-schema" },
  ]);
});

async function serving(options) {
  const server = await startService(options);
  await server.publish("a", first);
  await server.publish("a", second);
  return server;
}

describe("all", () => {
  test("gives the records under each of its names, plain or gzipped, and names the revision", async () => {
    const { get } = await serving();
    for (const path of [`${API}/all`, "/catalogs/a/all.json", `${API}/metas`, `${API}/metas?name=`]) {
      const [plain, gzipped] = [await get(path), await get(path, GZIP)];
      expect([plain.text, gunzipSync(gzipped.body).toString()]).toEqual([second.text, second.text]);
      expect(plain.headers).toMatchObject({ etag: `"${second.digest}"`, "content-type": "application/jsonl" });
      expect(gzipped.headers).toMatchObject({ "x-catalog-revision": second.digest, vary: "Accept-Encoding" });
      expect(gzipped.headers.etag).not.toBe(plain.headers.etag);
    }
  });

  test("HEAD has the headers of GET", async () => {
    const { request } = await serving();
    for (const headers of [{}, GZIP]) {
      const [head, get] = await Promise.all(
        ["HEAD", "GET"].map((method) => request(`${API}/all`, { method, headers })),
      );
      expect({ ...head.headers, date: "" }).toEqual({ ...get.headers, date: "" });
      expect(Number(head.headers["content-length"])).toBe(get.body.length);
    }
  });

  test("preconditions and encodings follow RFC 9110", async () => {
    const { get } = await serving();
    const { etag, "last-modified": modified } = (await get(`${API}/all`)).headers;
    const earlier = new Date(Date.parse(modified) - 1000).toUTCString();
    for (const [headers, status] of [
      [{ "if-none-match": etag }, 304],
      [{ "if-none-match": `"x", W/${etag}` }, 304],
      [{ "if-none-match": "*" }, 304],
      [{ "if-none-match": `"${first.digest}"`, "if-modified-since": modified }, 200],
      [{ "if-modified-since": modified }, 304],
      [{ "if-modified-since": earlier }, 200],
      [{ "if-modified-since": "3000" }, 200],
      [{ "if-match": etag, "if-unmodified-since": earlier }, 200],
      [{ "if-match": `W/${etag}` }, 412],
      [{ "if-unmodified-since": earlier }, 412],
      [{ "accept-encoding": "br, identity;q=0" }, 406],
    ]) {
      expect([headers, (await get(`${API}/all`, headers)).status]).toEqual([headers, status]);
    }
    for (const encoding of ["gzip;q=0", "br", "", "gzip;q=0.5, identity"]) {
      expect((await get(`${API}/all`, { "accept-encoding": encoding })).text).toBe(second.text);
    }
  });

  test("a date does not hide a second publish within the same second", async () => {
    const { get, world } = await serving();
    const { revision, history } = world.catalogs.get("a").status;
    world.set("a", { history: [{ ...history[0], publishedAt: revision.publishedAt }] });
    expect(
      (await get(`${API}/all`, { "if-modified-since": new Date(revision.publishedAt).toUTCString() })).status,
    ).toBe(200);
  });

  test("ranges follow RFC 9110", async () => {
    const { get } = await serving();
    const whole = Buffer.from(second.text);
    for (const [headers, status, body] of [
      [{ range: "bytes=5-9" }, 206, whole.subarray(5, 10)],
      [{ range: "bytes=5-9", ...GZIP }, 206, whole.subarray(5, 10)],
      [{ range: "bytes=-7" }, 206, whole.subarray(-7)],
      [{ range: "bytes=-99999999" }, 206, whole],
      [{ range: "bytes=10-99999999", "if-range": `"${second.digest}"` }, 206, whole.subarray(10)],
      [{ range: "bytes=10-", "if-range": `"${first.digest}"` }, 200, whole],
      [{ range: "bytes=0-1,10-11" }, 200, whole],
      [{ range: "bytes=x" }, 200, whole],
      [{ range: "lines=0-1" }, 200, whole],
    ]) {
      const reply = await get(`${API}/all`, headers);
      expect([headers, reply.status, reply.body.equals(body)]).toEqual([headers, status, true]);
    }
    const beyond = await get(`${API}/all`, { range: `bytes=${whole.length}-` });
    expect([beyond.status, beyond.headers["content-range"]]).toEqual([416, `bytes */${whole.length}`]);
    const gzipped = await get(`${API}/all`, GZIP);
    const resumed = await get(`${API}/all`, { ...GZIP, range: "bytes=10-", "if-range": gzipped.headers.etag });
    expect(resumed.body).toEqual(gzipped.body.subarray(10));
  });
});

describe("queries", () => {
  test("metas matches every given value exactly, in the records' order", async () => {
    const { get } = await serving();
    for (const schema of ["", "olm.bundle", "olm.package", "OLM.bundle"]) {
      for (const packageName of ["", "alpha", "beta"]) {
        for (const name of ["", "alpha", "stable", "ü & ?", "no-schema"]) {
          const query = Object.entries({ schema, package: packageName, name });
          if (query.every(([, value]) => !value)) continue;
          const matches = second.records.filter(
            (r) => r.schema && query.every(([key, value]) => !value || r[key] === value),
          );
          const path = `${API}/metas?${new URLSearchParams(query)}`;
          const [plain, again] = [await get(path), await get(path, GZIP)];
          const decoded = again.headers["content-encoding"] ? gunzipSync(again.body).toString() : again.text;
          expect([path, plain.status, plain.text, decoded]).toEqual([path, 200, canonicalLines(matches), plain.text]);
        }
      }
    }
  });

  test("a repeated query follows a new revision, and its tag with it", async () => {
    const { get, publish } = await startService();
    await publish("a", first);
    const { etag } = (await get(`${API}/metas?name=gone`)).headers;
    expect((await get(`${API}/metas?name=gone`, { "if-none-match": etag })).status).toBe(304);
    await publish("a", second);
    expect(await get(`${API}/metas?name=gone`, { "if-none-match": etag })).toMatchObject({ status: 200, text: "" });
  });

  test("packages lists and searches, and a package comes with its own record", async () => {
    const { get } = await serving();
    const names = async (query) => (await get(`${API}/packages${query}`)).json().packages.map(({ name }) => name);
    expect(await names("")).toEqual(["alpha", "beta", "same"]);
    expect(await names("?q=OPERATOR+bet")).toEqual(["beta"]);
    expect(await names("?q=nothing")).toEqual([]);
    const alpha = second.records.filter((record) => record.schema && (record.package ?? record.name) === "alpha");
    expect((await get(`${API}/packages/alpha`)).text).toBe(canonicalLines(alpha));
  });

  test("findings and diff come from the stored revisions", async () => {
    const { get } = await serving();
    expect((await get(`${API}/findings`)).json().findings).toContainEqual(
      expect.objectContaining({ file: "catalog.json" }),
    );
    expect((await get(`/catalogs/a/revisions/${first.digest}/api/v1/findings`)).json()).toEqual({ findings: [] });
    expect((await get(`${API}/diff?from=${first.digest}`)).json().packages).toMatchObject({
      added: ["beta"],
      removed: ["gone"],
      changed: [{ name: "alpha", movedHeads: [{ channel: "stable", from: "alpha.v1.0.0", to: "alpha.v1.4.0" }] }],
    });
  });

  test.each([
    [`${API}/metas?pakage=a`, 400, '"pakage"'],
    [`${API}/all?package=a`, 400, '"package"'],
    [`${API}/diff`, 400, '"from"'],
    ["/catalogs/a/revisions/latest/api/v1/all", 400, "sha256:"],
    ["/catalogs/%zz", 400, "percent"],
    [`${API}/packages/gone`, 404, '"gone"'],
    ["/catalogs/b/api/v1/all", 404, '"b"'],
    [`${API}/graphql`, 404, "route"],
    ["/metrics", 404, "route"],
  ])("%s gets %i and says why", async (path, status, words) => {
    const reply = await (await serving()).get(path);
    expect([reply.status, reply.json().message]).toEqual([status, expect.stringContaining(words)]);
  });

  test("a wrong method gets 405 and the right ones", async () => {
    const { request } = await serving();
    expect(await request(`${API}/all`, { method: "POST" })).toMatchObject({
      status: 405,
      headers: { allow: "GET, HEAD" },
    });
    expect(await request("/uploads/a", { method: "DELETE" })).toMatchObject({
      status: 405,
      headers: { allow: "GET, PUT" },
    });
  });
});

describe("revisions", () => {
  const urlOf = ({ digest }, name = "a") => `/catalogs/${name}/revisions/${digest}/api/v1/all`;

  test("a kept revision is cacheable for good, and 410 once the status drops it", async () => {
    const { get, world } = await serving();
    const headers = { "cache-control": "public, max-age=31536000, immutable" };
    expect(await get(urlOf(first))).toMatchObject({ text: first.text, headers });
    expect((await get(`${API}/all`)).headers["cache-control"]).toBe("public, no-cache");
    world.set("a", { history: [] });
    expect(await get(urlOf(first))).toMatchObject({ status: 410, headers: { "cache-control": "no-store" } });
  });

  test("an uploaded revision is 503 until this replica sees a status that names it", async () => {
    const { get, world, upload } = await startService();
    await upload("a", world.startJob("a", first).name, first.tar);
    expect((await get(urlOf(first))).status).toBe(503);
    world.set("a", { proposed: world.entryOf(first) });
    expect((await get(urlOf(first))).text).toBe(first.text);
    expect(await get(`${API}/all`)).toMatchObject({ status: 503, headers: { "retry-after": "1" } });
  });

  test("damage gives 503 for the served revision and 410 for an earlier one, and is announced", async () => {
    const { get, directory, service } = await serving();
    const announced = [];
    service.revisions.onChange((uid) => announced.push(uid));
    await get(`${API}/metas?name=alpha`);
    for (const revision of [first, second]) await damage(directory, revision);
    const statuses = [];
    for (const path of [urlOf(second), `${API}/metas?name=alpha`, urlOf(first)])
      statuses.push((await get(path)).status);
    expect([statuses, announced]).toEqual([
      [503, 503, 410],
      ["uid-a", "uid-a"],
    ]);
  });

  test("everything is 503 until the catalogs are listed, and a deleted one is 404 at once", async () => {
    const { get, world } = await serving();
    world.synced = false;
    for (const path of ["/catalogs", "/catalogs/b", `${API}/all`]) expect((await get(path)).status).toBe(503);
    world.synced = true;
    const { status } = world.catalogs.get("a");
    expect((await get("/catalogs")).json()).toEqual({ catalogs: [{ name: "a", status }] });
    expect((await get("/catalogs/a")).json()).toEqual({ name: "a", status });
    world.catalogs.delete("a");
    expect((await get(urlOf(second))).status).toBe(404);
  });
});

describe("a protected catalog", () => {
  test("needs the right token on every route, cached answers included", async () => {
    const { get } = await serving({ access, readDefaults: () => ({ access: "RBAC" }) });
    const queries = ["all", "metas?name=alpha", "packages", "packages/alpha", "findings", `diff?from=${first.digest}`];
    const bases = [API, `/catalogs/a/revisions/${first.digest}/api/v1`];
    for (const path of [
      "/catalogs/a",
      "/catalogs/a/all.json",
      ...bases.flatMap((base) => queries.map((q) => `${base}/${q}`)),
    ]) {
      const allowed = await get(path, { "x-catalog-token": "may-read-a" });
      expect([path, allowed.status, allowed.headers["cache-control"]]).toEqual([
        path,
        200,
        expect.stringMatching(/^private/),
      ]);
      const statuses = [];
      for (const token of ["may-read-a", "", "nonsense", "may-read-b", "replica", "unknowable"]) {
        statuses.push((await get(path, { ...bearer(token), "if-none-match": "*" })).status);
      }
      expect([path, statuses]).toEqual([path, [304, 401, 401, 403, 403, 503]]);
    }
  });

  test("is listed only for its readers, and cannot be reached through another catalog or a peer route", async () => {
    const { get, world, publish } = await serving({ access, readDefaults: () => ({ access: "RBAC" }) });
    await publish("open", first);
    world.set("open", {}, { readAccess: "Open" });
    const listed = async (token) => (await get("/catalogs", bearer(token))).json().catalogs.map(({ name }) => name);
    expect([await listed(), await listed("may-read-a")]).toEqual([["open"], ["a", "open"]]);
    expect((await get(`/catalogs/open/revisions/${second.digest}/api/v1/all`)).status).toBe(410);
    expect((await get(`/catalogs/open/api/v1/diff?from=${second.digest}`)).status).toBe(410);
    const peerPath = `/peers/revisions/uid-a.${second.digest.slice(7)}.${second.key}`;
    const replies = await Promise.all(
      ["", "may-read-a", "replica"].map((token) => get(peerPath, { ...bearer(token), accept: "application/json" })),
    );
    expect(replies.map(({ status }) => status)).toEqual([401, 403, 200]);
  });

  test("is closed to all where no token can be checked", async () => {
    const { get, world } = await serving();
    world.set("a", {}, { readAccess: "RBAC" });
    expect((await get(`${API}/all`, bearer("may-read-a"))).status).toBe(403);
    expect((await get("/catalogs", bearer("may-read-a"))).json()).toEqual({ catalogs: [] });
  });
});

test("a listing shows no query or user of a source's address, and no name of an extension", async () => {
  const { get, world } = await startService();
  const sourceOf = (type, field, address) => ({ resolvedSource: { type, [type]: { [field]: address } } });
  world.set("a", {
    ...sourceOf("http", "url", "https://files.example/a@1.json?signature=hidden"),
    attempt: sourceOf("git", "repository", "ssh://hidden@git.example/a.git"),
    restore: sourceOf("git", "repository", "hidden@git.example:a.git"),
    proposed: { impact: { harmed: 1, names: ["hidden"] } },
  });
  for (const path of ["/catalogs", "/catalogs/a"]) {
    const { text } = await get(path);
    expect(text).not.toContain("hidden");
    expect(text.match(/[^"]*example[^"]*/g)).toEqual([
      "https://files.example/a@1.json",
      "ssh://git.example/a.git",
      "git.example:a.git",
    ]);
  }
});
