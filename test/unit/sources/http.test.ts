import { readdirSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { afterEach, beforeEach, describe, expect, it, onTestFinished } from "vitest";
import { httpUnpacker } from "../../../src/unpack/sources/http/unpacker.ts";
import { sha256 } from "../../support/catalogs.ts";
import { createCertificate } from "../../support/certificate.ts";
import { tarOf } from "../../support/registry.ts";
import { failureOf, fetchTree, sourceContext, startWebServer, treeOf } from "../../support/sources.ts";
import { waitFor } from "../../support/wait.ts";

const http = httpUnpacker();
let web, objects, context, spec;

/** One zstd frame that holds its bytes as they are. */
function zstdOf(bytes) {
  const header = Buffer.from("28b52ffd0058000000", "hex");
  header.writeUIntLE((bytes.length << 3) | 1, 6, 3);
  return Buffer.concat([header, bytes]);
}

function offer(body, headers = {}) {
  web.handle = (request, response) => {
    const [sent, current] = headers.etag
      ? [request.headers["if-none-match"], headers.etag]
      : [request.headers["if-modified-since"], headers["last-modified"]];
    if (sent && sent === current) response.writeHead(304).end();
    else response.writeHead(200, headers).end(body);
  };
}

beforeEach(async () => {
  web = await startWebServer();
  objects = {};
  context = sourceContext(objects);
  spec = { url: `${web.url}/all.json?signature=hush` };
});

afterEach(async () => {
  await web.stop();
  expect(readdirSync(context.scratch)).toEqual([]);
});

const resolve = (previous, changes) => http.resolve({ ...spec, ...changes }, previous, context);
const read = (changes) => fetchTree(http, { ...spec, ...changes }, context);

describe.each([
  ["plain", (bytes) => bytes],
  ["gzip", gzipSync],
  ["zstd", zstdOf],
])("a %s download, whatever its name", (_, compress) => {
  it("may be an archive", async () => {
    offer(compress(await tarOf({ "./top/a/b.json": "{}", "README.md": "words" })));
    expect(await read({ directory: "top" })).toEqual({ "a/b.json": "{}" });
  });

  it("may be one file", async () => {
    const yaml = `${"#".repeat(256)}mustard\nschema: x\n`;
    offer(compress(Buffer.from(yaml)));
    expect(await read({ url: `${web.url}/catalog.tar` })).toEqual({ "catalog.tar": yaml });
  });
});

describe("a poll of an http source", () => {
  it.each([
    ["an ETag", { etag: 'W/"1"' }],
    ["a date", { "last-modified": "Mon, 01 Jan 2024 00:00:00 GMT" }],
  ])("is conditional where the server gives %s", async (_, headers) => {
    offer("{}", headers);
    const first = await resolve();
    expect(await resolve(first)).toEqual(first);
    expect(web.requests.map(({ status }) => status)).toEqual([200, 304]);
  });

  it("does not trust a date from the very second of the answer", async () => {
    const now = new Date().toUTCString();
    offer("1", { "last-modified": now, date: now });
    const first = await resolve();
    offer("2", { "last-modified": now, date: now });
    expect((await resolve(first)).sha256).toBe(sha256("2"));
  });

  it("does not use the validator of another URL", async () => {
    offer("1", { etag: '"same"' });
    const first = await resolve();
    offer("2", { etag: '"same"' });
    expect((await resolve(first, { url: `${web.url}/other` })).sha256).toBe(sha256("2"));
  });

  it("finds the same identity for the same bytes, with no validator or a new one", async () => {
    offer("1");
    const first = await resolve();
    expect(await resolve(first)).toEqual(first);
    offer("1", { etag: '"new"' });
    expect(http.identity(await resolve(first))).toEqual(http.identity(first));
  });
});

describe("the hash of a download", () => {
  it("is checked against sha256", async () => {
    offer("{}");
    expect(await read({ sha256: `sha256:${sha256("{}")}` })).toEqual({ "all.json": "{}" });
    expect(await failureOf(read({ sha256: sha256("[]") }))).toMatchObject({
      reason: "DigestMismatch",
      message: expect.stringContaining(`has the SHA-256 ${sha256("{}")}`),
    });
  });

  it("is checked before any entry, even under an unchanged ETag", async () => {
    offer("1", { etag: '"same"' });
    const exact = await resolve();
    offer("2", { etag: '"same"' });
    const first = http.entries(exact, context)[Symbol.asyncIterator]().next();
    expect(await failureOf(first)).toMatchObject({ reason: "SourceChanged", retry: "withBackoff" });
  });

  it("is the file's own, whether or not the server encodes it", async () => {
    const packed = gzipSync("{}");
    offer(packed, { "content-encoding": "gzip" });
    expect((await resolve()).sha256).toBe(sha256("{}"));
    expect((await resolve(undefined, { url: `${web.url}/all.json.gz` })).sha256).toBe(sha256(packed));
  });
});

describe("the credentials of an http source", () => {
  it.each([
    [{ token: "t0ken\n" }, "Bearer t0ken"],
    [{ username: "reader", password: "wörd" }, `Basic ${Buffer.from("reader:wörd").toString("base64")}`],
  ])("may be %j, and stay behind on a redirect to another server", async (data, header) => {
    objects["Secret/login"] = data;
    const other = await startWebServer((_, response) => response.end("{}"));
    onTestFinished(() => other.stop());
    web.handle = (_, response) => response.writeHead(302, { location: other.url }).end();
    expect(await read({ authSecret: "login" })).toEqual({ "all.json": "{}" });
    expect(web.requests.map(({ headers }) => headers.authorization)).toEqual([header, header]);
    expect(other.requests.map(({ headers }) => headers.authorization)).toEqual([undefined, undefined]);
  });

  it("are blamed for a refusal only by the server that was sent them", async () => {
    objects["Secret/login"] = { token: "abc" };
    const refuse = (_, response) => response.writeHead(401).end();
    const other = await startWebServer(refuse);
    onTestFinished(() => other.stop());
    web.handle = refuse;
    expect((await failureOf(read({ authSecret: "login" }))).message).toContain("refused the credentials");
    web.handle = (_, response) => response.writeHead(302, { location: other.url }).end();
    expect(await failureOf(read({ authSecret: "login" }))).toMatchObject({
      reason: "Unauthorized",
      message: expect.stringContaining("redirects to another origin"),
    });
  });

  it("must be in a Secret that exists and has the usual keys", async () => {
    expect((await failureOf(read({ authSecret: "login" }))).message).toContain(
      'Secret "login", which authSecret names',
    );
    objects["Secret/login"] = { key: "value" };
    expect((await failureOf(read({ authSecret: "login" }))).message).toContain('Secret "login" has no token');
  });
});

it("trusts a private CA only for the source that names it", async () => {
  const tls = await createCertificate(["127.0.0.1"]);
  const secure = await startWebServer((_, response) => response.end("{}"), { tls });
  onTestFinished(() => secure.stop());
  objects["ConfigMap/ca"] = { "ca.crt": tls.ca };
  expect(await read({ url: secure.url, caConfigMap: "ca" })).toEqual({ catalog: "{}" });
  expect((await failureOf(read({ url: secure.url }))).reason).toBe("UntrustedCertificate");
});

describe("an http source that cannot be read", () => {
  const cut = (response) => response.writeHead(200, { "content-length": 9 }).write("{}", () => response.destroy());
  const encoded = (response) => response.writeHead(200, { "content-encoding": "gzip" });

  it.each([
    ["401", (response) => response.writeHead(401).end(), "Unauthorized", "asks for credentials"],
    ["404", (response) => response.writeHead(404).end(), "NotFound", "does not exist"],
    ["503", (response) => response.writeHead(503).end(), "SourceUnavailable", "status 503"],
    ["a 304 that nobody asked for", (response) => response.writeHead(304).end(), "SourceUnavailable", "status 304"],
    [
      "a login page",
      (response) => response.end("\uFEFF\n <!DOCTYPE html><form>"),
      "InvalidSource",
      "HTML page, perhaps a login",
    ],
    ["an encoded login page", (response) => encoded(response).end(gzipSync("<html>")), "InvalidSource", "HTML page"],
    ["a cut body", cut, "SourceUnavailable", "127.0.0.1"],
    [
      "a cut encoding",
      (response) => encoded(response).end(gzipSync("{}").subarray(0, 12)),
      "SourceUnavailable",
      "gzip",
    ],
  ])("is tried again after %s, and its query stays out of the message", async (_, answer, reason, words) => {
    web.handle = (_, response) => answer(response);
    const failure = await failureOf(read());
    expect(failure).toEqual({ reason, message: expect.stringContaining(words), retry: "withBackoff" });
    expect(failure.message).not.toContain("hush");
  });

  it("says that one file has no directory", async () => {
    offer("{}");
    expect((await failureOf(read({ directory: "top" }))).message).toContain("is one file, not a tar archive");
  });

  it("stops at the limit on bytes", async () => {
    offer("x".repeat(2000));
    context = sourceContext({}, { limits: { unpackedBytes: 1000 } });
    expect((await failureOf(resolve())).reason).toBe("LimitExceeded");
  });

  it("gives up on a body that stalls, and stops when aborted", async () => {
    offer("{}");
    const exact = await resolve();
    web.handle = (_, response) => response.write("{");
    const impatient = httpUnpacker({ stallMs: 100 });
    expect((await failureOf(impatient.resolve(spec, undefined, context))).reason).toBe("SourceUnavailable");

    const abort = new AbortController();
    web.requests.length = 0;
    const reading = treeOf(http.entries(exact, { ...context, signal: abort.signal }));
    await waitFor(() => web.requests.length > 0);
    abort.abort(new Error("no longer wanted"));
    await expect(reading).rejects.toThrow("no longer wanted");
  });
});
