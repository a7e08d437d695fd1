// Registries, images and certificates that differ from the usual ones.
import { generateKeyPairSync, sign } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Transport } from "../../../src/http/transport.ts";
import { requireSignature } from "../../../src/registry/cosign.ts";
import { Failure } from "../../../src/api/failure.ts";
import { locationsOf, parseRegistriesConf } from "../../../src/registry/mirrors.ts";
import { parseReference } from "../../../src/registry/reference.ts";
import { imageUnpacker } from "../../../src/unpack/sources/image/unpacker.ts";
import { digestOf, temporaryDirectory } from "../../support/catalogs.ts";
import { createCertificate } from "../../support/certificate.ts";
import { fakeRegistry, serve } from "../../support/fake-registry.ts";
import { contextOf, failureOf, pull, secretOf } from "../../support/image-source.ts";
import { buildImage, buildIndex } from "../../support/registry.ts";

const TREE = { "a.json": "a" };

test("a tar under an artifact's own type is read from its root", async () => {
  const image = await buildImage({ layers: [TREE] });
  const manifest = JSON.parse(image.bytes);
  manifest.config.mediaType = "application/vnd.cncf.flux.config.v1+json";
  manifest.layers[0].mediaType = "application/vnd.cncf.flux.content.v1.tar+gzip";
  const bytes = Buffer.from(JSON.stringify(manifest));
  const { spec } = await fakeRegistry({
    image: { ...image, bytes, descriptor: { ...image.descriptor, digest: digestOf(bytes) } },
  });
  expect(await pull(spec)).toEqual(TREE);
});

test("of an index, a platform that was mirrored is used", async () => {
  const platforms = ["amd64", "arm64", "s390x"];
  const images = await Promise.all(platforms.map((name) => buildImage({ layers: [{ "configs/a": name }] })));
  const image = buildIndex(
    images.map((each, i) => ({ image: each, platform: { os: "linux", architecture: platforms[i] } })),
  );
  const { spec, content } = await fakeRegistry({ image });
  for (const { descriptor } of images.slice(0, 2)) content.delete(descriptor.digest);
  expect(await pull(spec)).toEqual({ a: "s390x" });
});

test.each([
  ["in a layer of its own", [{ ".wh.configs": "" }, { "configs/a.json": "a" }]],
  ["with an opaque marker", [{ "configs/.wh..wh..opq": "", "configs/a.json": "a" }, { "tmp/cache": "x" }]],
])("layers that are hidden %s are not downloaded", async (_, upper) => {
  const image = await buildImage({ layers: [{ "bin/opm": "x" }, { "configs/old.json": "old" }, ...upper] });
  const { spec, requests } = await fakeRegistry({ image });
  expect(await pull(spec)).toEqual(TREE);
  const downloads = image.layers.map(
    ({ descriptor }) => requests.filter(({ url }) => url.endsWith(descriptor.digest)).length,
  );
  expect(downloads).toEqual([0, 0, 1, 1]);
});

test("semver chooses the highest tag in the range from every page", async () => {
  const pages = { "": ["latest", "v1.2"], next: ["v1.10.0", "v2.0.0", "1.11.0-rc.1"] };
  const registry = await fakeRegistry({
    intercept({ url }, response) {
      const page = new URL(url, "http://host").searchParams.get("last") ?? "";
      if (!page && url.includes("/tags/"))
        response.setHeader("link", '</v2/team/catalog/tags/list?last=next>; rel="next"');
      return url.includes("/tags/") && response.end(JSON.stringify({ tags: pages[page] }));
    },
  });
  registry.add(registry.image, "v1.10.0");
  const ref = `${registry.host}/team/catalog`;
  const exact = await imageUnpacker().resolve({ ref, semver: "^1", plainHTTP: true }, undefined, contextOf());
  expect(exact).toEqual({
    ref: `${ref}@${registry.image.descriptor.digest}`,
    tag: "v1.10.0",
    plainHTTP: true,
    withLogin: false,
  });
});

test.each([404, 403, 400])("the registry's own error is shown with a %i", async (status) => {
  const errors = [{ code: "QUOTA", message: "over quota", detail: { request: Math.random() } }];
  const { spec } = await fakeRegistry({
    intercept: (_, response) => response.writeHead(status).end(JSON.stringify({ errors })),
  });
  expect((await failureOf(pull(spec))).message).toContain("(QUOTA: over quota)");
});

test("after a 404 for a stranger, credentials are tried", async () => {
  const { spec, host } = await fakeRegistry({
    intercept: ({ headers }, response) => !headers.authorization && response.writeHead(404).end(),
  });
  const objects = { login: secretOf({ [host]: { username: "u", password: "p" } }) };
  expect(await pull({ ...spec, pullSecret: "login" }, contextOf({ objects }))).toEqual(TREE);
});

test("the server's own certificate may be trusted, and so may one in SSL_CERT_DIR", async () => {
  const tls = await createCertificate(["127.0.0.1"]);
  const { spec } = await fakeRegistry({ tls });
  const SSL_CERT_DIR = temporaryDirectory();
  writeFileSync(join(SSL_CERT_DIR, "company.crt"), tls.ca);
  expect((await failureOf(pull(spec))).reason).toBe("UntrustedCertificate");
  expect(await pull({ ...spec, caConfigMap: "ca" }, contextOf({ objects: { ca: { "ca.crt": tls.cert } } }))).toEqual(
    TREE,
  );
  expect(await pull(spec, contextOf({ env: { SSL_CERT_DIR } }))).toEqual(TREE);
});

test("a client certificate is shown to a registry that asks for one", async () => {
  const [server, client] = [await createCertificate(["127.0.0.1"]), await createCertificate(["client"])];
  const registry = await fakeRegistry({ tls: { ...server, ca: client.ca, requestCert: true } });
  const spec = { ...registry.spec, caConfigMap: "ca" };
  const contextWith = (key) =>
    contextOf({ objects: { ca: { ca: server.ca }, mine: { "tls.crt": client.cert, "tls.key": key } } });
  await failureOf(pull(spec, contextWith(client.key)));
  expect(await pull({ ...spec, clientCertSecret: "mine" }, contextWith(client.key))).toEqual(TREE);
  expect((await failureOf(pull({ ...spec, clientCertSecret: "mine" }, contextWith(server.key)))).message).toContain(
    "and its key",
  );
});

test("only a request that may be slow outlasts the usual silence", async () => {
  const { url } = await serve((_, response) => setTimeout(() => response.end(), 1000));
  const transport = new Transport({ authorities: [], env: {}, stallMs: 500 });
  const send = (mayBeSlow) => transport.send({ url: new URL(url), mayBeSlow, signal: new AbortController().signal });
  const [usual, slow] = await Promise.allSettled([send(false), send(true)]);
  expect([usual.status, slow.status]).toEqual(["rejected", "fulfilled"]);
});

test("a failing referrers API does not hide a signature under a tag", async () => {
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  const digest = `sha256:${"a".repeat(64)}`;
  const claim = Buffer.from(
    JSON.stringify({
      critical: { type: "cosign container image signature", image: { "docker-manifest-digest": digest } },
    }),
  );
  const annotations = { "dev.cosignproject.cosign/signature": sign(null, claim, privateKey).toString("base64") };
  const repository = {
    referrers: () => Promise.reject(new Failure("SourceUnavailable", "HTTP 500", { retry: "withBackoff" })),
    manifest: async () => ({
      layers: [{ mediaType: "application/vnd.dev.cosign.simplesigning.v1+json", annotations }],
    }),
    readBlob: async () => claim,
  };
  await expect(requireSignature(repository, digest, { key: publicKey })).resolves.toBeUndefined();
  await expect(requireSignature(repository, digest, { key: generateKeyPairSync("ed25519").publicKey })).rejects.toThrow(
    "HTTP 500",
  );
});

const table = (prefix, rest) => `[[registry]]\nprefix = "${prefix}"\n${rest}\n`;
const mirror = (location) => `[[registry.mirror]]\nlocation = "${location}"`;

test.each([
  [
    "a wildcard matches a host with a port",
    table("*.example", mirror("mirror.test")),
    ["mirror.test:5000", "a.example:5000"],
  ],
  [
    "of equal prefixes the first wins",
    ["one", "two"].map((it) => table("a.example:5000", `location = "${it}.test"`)).join(""),
    ["one.test"],
  ],
  [
    "a blocked mirror is left out",
    table("a.example:5000", mirror("mirror.test")) + table("mirror.test", "blocked = true"),
    ["a.example:5000"],
  ],
])("in registries.conf, %s", (_, text, hosts) => {
  const locations = locationsOf(parseReference("a.example:5000/c:v1"), parseRegistriesConf(text, "it"));
  expect(locations.map(({ reference }) => reference.host)).toEqual(hosts);
});
