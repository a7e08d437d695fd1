import { randomBytes } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { resuming } from "../../../src/registry/blob.ts";
import { Transport } from "../../../src/http/transport.ts";
import { imageUnpacker } from "../../../src/unpack/sources/image/unpacker.ts";
import { createCertificate } from "../../support/certificate.ts";
import { fakeRegistry, serve, startProxy } from "../../support/fake-registry.ts";
import { contextOf, failureOf, pull, secretOf, treeOf } from "../../support/image-source.ts";
import { buildImage, buildIndex } from "../../support/registry.ts";
import { startSocksProxy } from "../../support/socks.ts";
import { freePort, waitFor } from "../../support/wait.ts";

const TREE = { "a.json": "a" };
const NOISE = randomBytes(300_000).toString("base64");
const large = await buildImage({ layers: [{ "configs/a.json": NOISE }] });
const [layer] = large.layers;
const { signal } = new AbortController();

describe("resolving", () => {
  test.each([
    ["omits the digest header", (_, response, found) => response.end(found.bytes)],
    ...[400, 403, 404, 405, 501].map((status) => [
      `answers HEAD with ${status}`,
      ({ method }, response) => method === "HEAD" && response.writeHead(status).end(),
    ]),
  ])("works with a registry that %s", async (_, intercept) => {
    const { spec, host, image } = await fakeRegistry({ intercept });
    const exact = await imageUnpacker().resolve({ ...spec, pollInterval: "1m" }, undefined, contextOf());
    expect(exact).toEqual({
      ref: `${host}/team/catalog@${image.descriptor.digest}`,
      plainHTTP: true,
      withLogin: false,
    });
  });

  test("polls share a connection", async () => {
    const { spec, sockets } = await fakeRegistry();
    const unpacker = imageUnpacker();
    for (let poll = 0; poll < 10; poll++) await unpacker.resolve(spec, undefined, contextOf());
    expect(sockets.size).toBeLessThanOrEqual(2);
  });

  test("a tag that moves mid-pull does not mix two images", async () => {
    const registry = await fakeRegistry({ intercept: () => registry.add(large, "v1") });
    expect(await pull(registry.spec)).toEqual(TREE);
  });

  test("a refused connection is SourceUnavailable", async () => {
    const host = `127.0.0.1:${await freePort()}`;
    expect(await failureOf(pull({ ref: `${host}/a:v1` }))).toEqual({
      reason: "SourceUnavailable",
      message: `cannot fetch from ${host}: the connection was refused`,
      retry: "withBackoff",
    });
  });

  test.each([200, 418, 502])("a page of HTML with status %i is not pasted into the message", async (status) => {
    const { spec } = await fakeRegistry({ intercept: (_, response) => response.writeHead(status).end("<html>") });
    const { message } = await failureOf(pull(spec));
    expect(message).toContain(status === 200 ? "no valid OCI or Docker manifest" : `HTTP ${status}`);
    expect(message).not.toContain("<html>");
  });
});

describe("a busy registry", () => {
  test("is asked again no sooner than Retry-After says", async () => {
    const times = [];
    const { spec } = await fakeRegistry({
      intercept: (_, response) =>
        times.push(performance.now()) === 1 && response.writeHead(429, { "retry-after": "1" }).end(),
    });
    expect(await pull(spec)).toEqual(TREE);
    expect(times[1] - times[0]).toBeGreaterThan(990);
  });

  test.each([
    ["seconds", () => "600"],
    ["a date", () => new Date(Date.now() + 600_000).toUTCString()],
  ])("is left alone for a long Retry-After in %s", async (_, retryAfter) => {
    const { spec, requests } = await fakeRegistry({
      intercept: (_, response) =>
        requests.length === 1 && response.writeHead(429, { "retry-after": retryAfter() }).end(),
    });
    const unpacker = imageUnpacker();
    const resolve = () => unpacker.resolve(spec, undefined, contextOf());
    const failure = await failureOf(resolve());
    expect(failure).toMatchObject({ retry: "withBackoff", message: expect.stringContaining("limiting requests") });
    expect(await failureOf(resolve())).toEqual(failure);
    expect(requests).toHaveLength(1);

    vi.setSystemTime(Date.now() + 601_000);
    onTestFinished(() => vi.useRealTimers());
    expect((await resolve()).ref).toContain("@sha256:");
  });

  test("is asked again after a dropped connection and a 503", async () => {
    const { spec, requests } = await fakeRegistry({
      intercept: (_, response) =>
        (requests.length === 1 && response.destroy()) || (requests.length === 2 && response.writeHead(503).end()),
    });
    expect(await pull(spec)).toEqual(TREE);
  });
});

describe("redirects", () => {
  async function redirectingTo(storage) {
    const registry = await fakeRegistry({
      intercept({ url, headers }, response) {
        if (!headers.authorization) return response.writeHead(401, { "www-authenticate": "Basic" }).end();
        if (!url.includes("/blobs/")) return false;
        return response.writeHead(307, { location: url.startsWith("/v2") ? `/moved${url}` : storage.url + url }).end();
      },
    });
    const objects = { own: secretOf({ [registry.host]: { username: "user", password: "good" } }) };
    return pull({ ...registry.spec, pullSecret: "own" }, contextOf({ objects }));
  }

  test("keep credentials within the registry and drop them on the way to blob storage", async () => {
    const storage = await fakeRegistry();
    expect(await redirectingTo(storage)).toEqual(TREE);
    expect(storage.requests.map(({ headers }) => headers.authorization)).toEqual([undefined, undefined]);
  });

  test("a challenge from blob storage is not answered", async () => {
    const storage = await serve((_, response) =>
      response.writeHead(401, { "www-authenticate": `Bearer realm="${storage.url}/token"` }).end(),
    );
    expect((await failureOf(redirectingTo(storage))).message).toContain(`${storage.host} answered HTTP 401`);
    expect(storage.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  });

  test("a loop ends", async () => {
    const { spec } = await fakeRegistry({
      intercept: ({ url }, response) => response.writeHead(302, { location: url }).end(),
    });
    expect((await failureOf(pull(spec))).message).toContain("redirects more than 10 times");
  });

  test.each([
    ["/blobs/", () => expect.objectContaining(TREE)],
    ["/manifests/", () => expect.objectContaining({ message: expect.stringContaining("from HTTPS to plain HTTP") })],
  ])("from HTTPS to HTTP are for blobs alone: %s", async (kind, outcome) => {
    const plain = await fakeRegistry();
    const { spec } = await fakeRegistry({
      tls: await createCertificate(["127.0.0.1"]),
      intercept: ({ url }, response) =>
        url.includes(kind) && response.writeHead(307, { location: plain.url + url }).end(),
    });
    expect(await pull({ ...spec, insecureSkipTLSVerify: true }).catch((error) => error)).toEqual(outcome());
  });
});

describe("a download", () => {
  /** Sends `length` bytes of the layer from `start`, then cuts the connection if there is more. */
  function sendPart(response, start, length) {
    const { size } = layer.descriptor;
    const range = start > 0 && { "content-range": `bytes ${start}-${size - 1}/${size}` };
    response.writeHead(range ? 206 : 200, { "content-length": size - start, ...range });
    if (start + length >= size) return response.end(layer.bytes.subarray(start));
    response.write(layer.bytes.subarray(start, start + length), () => response.socket.end());
    return true;
  }
  const offsetOf = ({ headers }) => Number(/\d+/.exec(headers.range ?? "0")[0]);
  const layerRegistry = (send) =>
    fakeRegistry({ image: large, intercept: (request, response, found) => found === layer && send(request, response) });

  test("that is cut again and again resumes by Range", async () => {
    const { spec, requests } = await layerRegistry((request, response) =>
      sendPart(response, offsetOf(request), 50_000),
    );
    expect(await pull(spec)).toEqual({ "a.json": NOISE });
    expect(requests.filter(({ headers }) => headers.range).length).toBeGreaterThanOrEqual(6);
  });

  test("resumes from a registry that ignores Range", async () => {
    const { spec } = await layerRegistry(({ headers }, response) => !headers.range && sendPart(response, 0, 100_000));
    expect(await pull(spec)).toEqual({ "a.json": NOISE });
  });

  test("that gets no further is given up", async () => {
    const { spec } = await layerRegistry((_, response) => sendPart(response, 0, 1000));
    expect(await failureOf(pull(spec))).toMatchObject({ reason: "SourceUnavailable", retry: "withBackoff" });
  });

  test.each([true, false])(
    "that the server has closed waits for a late reader (with a length: %s)",
    async (hasLength) => {
      const bytes = randomBytes(2 ** 20 + 1000);
      const server = await serve((_, { socket }) => {
        socket.write(
          `HTTP/1.1 200 OK\r\nconnection: close\r\n${hasLength ? `content-length: ${bytes.length}\r\n` : ""}\r\n`,
        );
        socket.end(bytes);
      });
      const reply = await new Transport({ authorities: [], env: {} }).send({ url: new URL(server.url), signal });
      await waitFor(() => [...server.sockets].every((socket) => socket.writableFinished), { interval: 200 });
      expect((await buffer(reply.body)).equals(bytes)).toBe(true);
    },
  );

  test("is closed when its reader leaves", async () => {
    let isClosed = false;
    const { spec } = await layerRegistry(
      (_, response) =>
        response.on("close", () => (isClosed = true)).write(layer.bytes.subarray(0, 100_000), () => {}) || true,
    );
    const exact = await imageUnpacker().resolve(spec, undefined, contextOf());
    for await (const _ of imageUnpacker().entries(exact, contextOf())) break;
    expect(await waitFor(() => isClosed)).toBe(true);
  });

  test("ends with the reason of an abort", async () => {
    const stop = new AbortController();
    const { spec } = await layerRegistry((_, response) => {
      response.write(layer.bytes.subarray(0, 100_000), () => stop.abort(new Error("Stopped")));
      return true;
    });
    await expect(pull(spec, contextOf({ signal: stop.signal }))).rejects.toThrow("Stopped");
  });

  describe.each([["headers"], ["body"]])("whose %s never come", (part) => {
    test("times out", async () => {
      const server = await serve((_, response) => part === "body" && response.write("x"));
      const sending = new Transport({ authorities: [], env: {}, stallMs: 100 }).send({
        url: new URL(server.url),
        signal,
      });
      expect((await failureOf(sending.then(({ body }) => buffer(body)))).message).toMatch(
        /stopped answering|timed out/,
      );
    });
  });

  test("that stalls midway is taken up again", async () => {
    const server = await serve(({ headers }, response) =>
      headers.range ? response.writeHead(206, { "content-range": "bytes 2-3/4" }).end("cd") : response.write("ab"),
    );
    const transport = new Transport({ authorities: [], env: {}, stallMs: 1500 });
    const reopen = (at) =>
      transport.send({ url: new URL(server.url), headers: at ? { range: `bytes=${at}-` } : {}, signal });
    expect(String(await buffer(resuming({ first: await reopen(0), size: 4, reopen, signal })))).toBe("abcd");
  });

  test("that is slow but moving outlasts the stall timeout", async () => {
    const server = await serve((_, response) => {
      let left = 30;
      const drip = setInterval(() => (left-- > 0 ? response.write("x") : response.end()), 100);
      response.on("close", () => clearInterval(drip));
    });
    const transport = new Transport({ authorities: [], env: {}, stallMs: 1500 });
    expect(await buffer((await transport.send({ url: new URL(server.url), signal })).body)).toHaveLength(30);
  });
});

describe("content that is not what its descriptor says", async () => {
  const plain = await buildImage({
    layers: [{ mediaType: "application/vnd.oci.image.layer.v1.tar", bytes: Buffer.alloc(1024) }],
  });
  const index = buildIndex([{ image: large }]);
  const flip = (at) => (bytes) => bytes.map((byte, i) => (i === (at + bytes.length) % bytes.length ? byte ^ 1 : byte));

  test.each([
    ["an index", index, index, flip(20)],
    ["a manifest", index, large, flip(20)],
    ["a config", large, large.config, flip(20)],
    ["a layer that still inflates", large, layer, flip(4)],
    ["a layer that no longer inflates", large, layer, flip(-6)],
    ["a layer that is no longer a tar", plain, plain.layers[0], flip(0)],
    ["a longer layer", large, layer, (bytes) => Buffer.concat([bytes, Buffer.alloc(9)])],
    ["a shorter layer", large, layer, (bytes) => bytes.subarray(0, 1000)],
  ])("is a DigestMismatch: %s", async (_, image, victim, damage) => {
    const { spec } = await fakeRegistry({
      image,
      intercept: ({ method }, response, found) =>
        method === "GET" && found === victim && response.end(damage(found.bytes)),
    });
    expect(await failureOf(pull(spec))).toMatchObject({ reason: "DigestMismatch", retry: "withBackoff" });
  });

  test("is a DigestMismatch when only the size is wrong", async () => {
    const image = buildIndex([{ image: large, size: large.descriptor.size + 1 }]);
    expect((await failureOf(pull((await fakeRegistry({ image })).spec))).reason).toBe("DigestMismatch");
  });
});

describe("certificates", () => {
  const trusting = (ca) => contextOf({ objects: { ca: { "ca.crt": ca } } });

  test.each([
    ["has expired", "127.0.0.1", new Date("2020-01-01")],
    ["is for another name", "127.0.0.2", new Date()],
  ])("one that %s is explained", async (words, address, issuedAt) => {
    vi.setSystemTime(issuedAt);
    const tls = await createCertificate([address]).finally(() => vi.useRealTimers());
    const { spec } = await fakeRegistry({ tls });
    const failure = await failureOf(pull({ ...spec, caConfigMap: "ca" }, trusting(tls.ca)));
    expect(failure).toMatchObject({ reason: "UntrustedCertificate", message: expect.stringContaining(words) });
  });

  test.each([
    [undefined, "does not exist"],
    [{ a: "text" }, "holds no PEM certificate"],
    [{ a: "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----" }, "holds a damaged PEM certificate"],
  ])("a CA ConfigMap with %j is named", async (ca, words) => {
    const { spec } = await fakeRegistry();
    const failure = await failureOf(pull({ ...spec, caConfigMap: "ca" }, contextOf({ objects: { ca } })));
    expect(failure.message).toContain(`ConfigMap "ca" ${words}`);
  });

  test("HTTPS to a plain registry points at plainHTTP, and never falls back by itself", async () => {
    const { spec, requests } = await fakeRegistry();
    expect((await failureOf(pull({ ref: spec.ref }))).message).toContain("plainHTTP");
    expect(requests).toEqual([]);
  });
});

describe("proxies", () => {
  test("HTTPS_PROXY tunnels with its own password, and the registry's CA still counts", async () => {
    const tls = await createCertificate(["127.0.0.1"]);
    const [{ spec, host, requests }, proxy] = [await fakeRegistry({ tls }), await startProxy()];
    const env = { HTTPS_PROXY: `http://me:p%40ss@${proxy.host}` };
    expect((await failureOf(pull(spec, contextOf({ env })))).reason).toBe("UntrustedCertificate");
    expect(await pull({ ...spec, caConfigMap: "ca" }, contextOf({ env, objects: { ca: { a: tls.ca } } }))).toEqual(
      TREE,
    );
    expect(proxy.tunnels[0]).toMatchObject({
      url: host,
      headers: { "proxy-authorization": `Basic ${btoa("me:p@ss")}` },
    });
    expect(requests.filter(({ headers }) => headers["proxy-authorization"])).toEqual([]);
  });

  test("HTTP_PROXY forwards plain requests, except those in NO_PROXY", async () => {
    const [{ spec }, proxy] = [await fakeRegistry(), await startProxy()];
    expect(await pull(spec, contextOf({ env: { HTTP_PROXY: proxy.url, NO_PROXY: "127.0.0.0/8" } }))).toEqual(TREE);
    expect(proxy.requests).toEqual([]);
    expect(await pull(spec, contextOf({ env: { HTTP_PROXY: proxy.url } }))).toEqual(TREE);
    expect(proxy.requests).toHaveLength(4);
  });

  test("a SOCKS5 proxy carries a pull, and the registry's CA still counts", async () => {
    const tls = await createCertificate(["127.0.0.1"]);
    const { spec, server } = await fakeRegistry({ tls });
    const proxy = await startSocksProxy(server.address().port);
    const env = { HTTPS_PROXY: `socks5://${proxy.host}` };
    expect((await failureOf(pull(spec, contextOf({ env })))).reason).toBe("UntrustedCertificate");
    const objects = { ca: { a: tls.ca } };
    expect(await pull({ ...spec, caConfigMap: "ca" }, contextOf({ env, objects }))).toEqual(TREE);
    expect(proxy.asked.length).toBeGreaterThan(1);
  });

  test("a SOCKS5 proxy that cannot be reached is named, without its password", async () => {
    const [{ spec }, host] = [await fakeRegistry(), `127.0.0.1:${await freePort()}`];
    const { message } = await failureOf(pull(spec, contextOf({ env: { HTTP_PROXY: `socks5://me:hunter2@${host}` } })));
    expect(message).toContain(`through the proxy ${host}: the SOCKS proxy gave no connection`);
    expect(message).not.toContain("hunter2");
  });

  test("a proxy that never opens the tunnel times out, and an abort does not wait for that", async () => {
    const proxy = await serve(() => {});
    const stop = new AbortController();
    proxy.server.on("connect", () => stop.abort(new Error("Stopped")));
    const url = new URL(`https://127.0.0.1:${await freePort()}`);
    const through = (stallMs) => new Transport({ authorities: [], env: { HTTPS_PROXY: proxy.url }, stallMs });
    await expect(through(3_600_000).send({ url, signal: stop.signal })).rejects.toThrow("Stopped");
    expect((await failureOf(through(100).send({ url, signal }))).message).toMatch(/stopped answering|timed out/);
  });

  test("a proxy's refusal is named, without its password", async () => {
    const [{ spec }, proxy] = [await fakeRegistry(), await startProxy({ refuseWith: 407 })];
    const env = { HTTPS_PROXY: `http://me:hunter2@${proxy.host}` };
    const { message } = await failureOf(pull({ ref: spec.ref }, contextOf({ env })));
    expect(message).toContain(`through the proxy ${proxy.host}: the proxy answered HTTP 407`);
    expect(message).not.toContain("hunter2");
  });
});

describe("mirrors", () => {
  const through = (home, mirrors, insecure = true) => {
    const list = mirrors.map(({ host }) => `{location = "${host}/cache", insecure = ${insecure}}`).join(",");
    const objects = { conf: { "a.conf": `[[registry]]\nlocation = "${home.host}"\nmirror = [${list}]` } };
    return contextOf({ objects, install: { registries: { kind: "ConfigMap", name: "conf" } } });
  };

  test("a layer that a mirror lacks comes from the registry", async () => {
    const [home, mirror] = [await fakeRegistry(), await fakeRegistry()];
    const { digest } = home.image.layers[0].descriptor;
    mirror.content.delete(digest);
    expect(await pull(home.spec, through(home, [mirror]))).toEqual(TREE);
    expect(home.requests.map(({ url }) => url)).toEqual([`/v2/team/catalog/blobs/${digest}`]);
  });

  test("a source's plainHTTP does not reach a mirror", async () => {
    const [home, mirror] = [await fakeRegistry(), await fakeRegistry()];
    expect(await pull(home.spec, through(home, [mirror], false))).toEqual(TREE);
    expect(mirror.requests).toEqual([]);
  });

  test("an image is NotFound only when every place says so, and each is named", async () => {
    const [home, mirror, dead] = [
      await fakeRegistry(),
      await fakeRegistry(),
      { host: `127.0.0.1:${await freePort()}` },
    ];
    const exact = { ...home.spec, ref: `${home.host}/a@${large.descriptor.digest}` };
    const unpack = (mirrors) => failureOf(treeOf(imageUnpacker().entries(exact, through(home, mirrors))));
    expect((await unpack([mirror])).reason).toBe("NotFound");
    const { reason, message } = await unpack([mirror, dead]);
    expect(reason).toBe("SourceUnavailable");
    for (const { host } of [home, mirror, dead]) expect(message).toContain(host);
  });

  test("a Retry-After holds back the next try only when no other place may have the image", async () => {
    const home = await fakeRegistry({
      intercept: (_, response) => response.writeHead(429, { "retry-after": "600" }).end(),
    });
    const [mirror, dead] = [await fakeRegistry(), { host: `127.0.0.1:${await freePort()}` }];
    const exact = { ...home.spec, ref: `${home.host}/a@${large.descriptor.digest}` };
    const unpack = (mirrors) => failureOf(treeOf(imageUnpacker().entries(exact, through(home, mirrors))));
    const soonest = Date.now() + 600_000;
    expect(Date.parse((await unpack([mirror])).notBefore)).toBeGreaterThanOrEqual(soonest);
    expect((await unpack([mirror, dead])).notBefore).toBeUndefined();
  });

  test("a missing registries.conf stops the pull, which might otherwise leave an air gap", async () => {
    const { spec, requests } = await fakeRegistry();
    const context = contextOf({ install: { registries: { kind: "ConfigMap", name: "conf" } } });
    expect((await failureOf(pull(spec, context))).reason).toBe("InvalidConfiguration");
    expect(requests).toEqual([]);
  });
});
