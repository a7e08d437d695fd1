import { execFile } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { pinnedSource } from "../../../src/edit/pinned-source.ts";
import { imageUnpacker } from "../../../src/unpack/sources/image/unpacker.ts";
import { temporaryDirectory } from "../../support/catalogs.ts";
import { fakeRegistry, startProxy } from "../../support/fake-registry.ts";
import { contextOf, failureOf, pull, treeOf } from "../../support/image-source.ts";
import { buildImage, buildIndex, MEDIA_TYPES, startRegistry } from "../../support/registry.ts";
import { hasTools, toolPath } from "../../support/tools.ts";

const FORMS = { bundle: [], ".sig tag": ["--new-bundle-format=false"] };
const OFFLINE = ["--yes", "--use-signing-config=false", "--tlog-upload=false", "--trusted-root", "root.json"];
const stranger = generateKeyPairSync("ec", { namedCurve: "P-256" }).publicKey.export({ type: "spki", format: "pem" });
const x25519 = generateKeyPairSync("x25519").publicKey.export({ type: "spki", format: "pem" });

describe.skipIf(!hasTools("docker-registry", "cosign"))("verify", () => {
  let registry;
  let home;
  let count = 0;
  beforeAll(async () => {
    home = temporaryDirectory();
    writeFileSync(join(home, "root.json"), '{"mediaType":"application/vnd.dev.sigstore.trustedroot+json;version=0.1"}');
    registry = await startRegistry();
  });
  afterAll(() => registry.stop());

  /** Go sends all but loopback to the proxy, which refuses, so cosign can reach no outside service. */
  async function cosign(...args) {
    const proxy = await startProxy({ refuseWith: 403 });
    const env = { HOME: home, COSIGN_PASSWORD: "", HTTPS_PROXY: proxy.url, HTTP_PROXY: proxy.url };
    await promisify(execFile)(toolPath("cosign"), args, { cwd: home, env });
    expect([...proxy.tunnels, ...proxy.requests]).toEqual([]);
  }
  const keys = new Map();
  async function publicKey(name = "signer") {
    if (!keys.has(name)) keys.set(name, cosign("generate-key-pair", "--output-key-prefix", name));
    await keys.get(name);
    return readFileSync(join(home, `${name}.pub`), "utf8");
  }
  async function sign({ ref }, form, key = "signer") {
    await publicKey(key);
    await cosign("sign", "--key", `${key}.key`, ...OFFLINE, ...FORMS[form], ref);
  }
  async function pushed() {
    const text = String(++count);
    const image = buildIndex([{ image: await buildImage({ layers: [{ "configs/a": text }] }) }]);
    const digest = await registry.push(`signed:${text}`, image);
    const spec = { ref: `${registry.host}/signed:${text}`, plainHTTP: true, verify: { publicKeySecret: "key" } };
    return { image, digest, spec, ref: `${registry.host}/signed@${digest}`, tree: { a: text } };
  }
  const trusting = (pem) => contextOf({ objects: { key: { "cosign.pub": pem } } });
  const tagOf = ({ digest }, form) => digest.replace(":", "-") + (form === "bundle" ? "" : ".sig");
  async function download(path) {
    const accept = `${MEDIA_TYPES.oci.index},${MEDIA_TYPES.oci.manifest}`;
    const reply = await fetch(`${registry.url}/v2/signed/${path}`, { headers: { accept } });
    expect(reply.status).toBe(200);
    return { body: Buffer.from(await reply.arrayBuffer()), type: reply.headers.get("content-type") };
  }

  describe.each(Object.keys(FORMS))("with a signature as a %s", (form) => {
    test("an Ed25519 key is taken", async () => {
      const { privateKey } = generateKeyPairSync("ed25519");
      writeFileSync(join(home, "plain.pem"), privateKey.export({ type: "pkcs8", format: "pem" }));
      keys.set("edwards", cosign("import-key-pair", "--yes", "--key", "plain.pem", "--output-key-prefix", "edwards"));
      const image = await pushed();
      await sign(image, form, "edwards");
      expect(await pull(image.spec, trusting(await publicKey("edwards")))).toEqual(image.tree);
    });

    test("an image is refused until it is signed with that key, among others", async () => {
      const [image, context] = [await pushed(), trusting(await publicKey())];
      const rejection = (words) => ({
        reason: "SignatureRejected",
        retry: "withBackoff",
        message: expect.stringContaining(words),
      });
      expect(await failureOf(pull(image.spec, context))).toEqual(rejection("has no cosign signature"));
      await sign(image, form, "other");
      expect(await failureOf(pull(image.spec, context))).toEqual(rejection("has signatures, but none"));
      await sign(image, form);
      expect(await pull(image.spec, context)).toEqual(image.tree);
    });

    test("a signature copied from another image is refused", async () => {
      const [signed, unsigned] = [await pushed(), await pushed()];
      await sign(signed, form);
      const copy = await download(`manifests/${tagOf(signed, form)}`);
      await registry.call("PUT", `/v2/signed/manifests/${tagOf(unsigned, form)}`, copy);
      const { message } = await failureOf(pull(unsigned.spec, trusting(await publicKey())));
      expect(message).toContain("has signatures, but none");
    });

    test.each([
      ["rsa", { modulusLength: 2048 }],
      ["ec", { namedCurve: "P-384" }],
    ])("an imported %s key works", async (type, options) => {
      const name = `${type}-${++count}`;
      writeFileSync(
        join(home, name),
        generateKeyPairSync(type, options).privateKey.export({ type: "pkcs8", format: "pem" }),
      );
      keys.set(name, cosign("import-key-pair", "--key", name, "--output-key-prefix", name));
      const image = await pushed();
      await sign(image, form, name);
      expect(await pull(image.spec, trusting(await publicKey(name)))).toEqual(image.tree);
    });
  });

  test("an attestation by the same key is not a signature", async () => {
    const [image, key] = [await pushed(), await publicKey()];
    writeFileSync(join(home, "predicate.json"), "{}");
    await cosign("attest", "--key", "signer.key", "--predicate", "predicate.json", ...OFFLINE, image.ref);
    await download(`manifests/${tagOf(image, "bundle")}`);
    expect((await failureOf(pull(image.spec, trusting(key)))).reason).toBe("SignatureRejected");
  });

  test("a bundle is found on a later page of the referrers API", async () => {
    const image = await pushed();
    await sign(image, "bundle");
    const referrers = await download(`manifests/${tagOf(image, "bundle")}`);
    const front = await fakeRegistry({
      intercept({ url }, response) {
        if (url.endsWith("?page=2")) return response.end(referrers.body);
        if (url.includes("/referrers/"))
          return response.setHeader("link", `<${url}?page=2>; rel="next"`).end('{"manifests":[]}');
        return !url.includes("/sha256-") && response.writeHead(307, { location: registry.url + url }).end();
      },
    });
    const spec = { ...image.spec, ref: image.spec.ref.replace(registry.host, front.host) };
    expect(await pull(spec, trusting(await publicKey()))).toEqual(image.tree);
  });

  test("a poll is still one HEAD, and a new key is a new identity that a pin leaves out", async () => {
    const [{ spec, ref }, unpacker, key] = [await pushed(), imageUnpacker(), await publicKey()];
    const exact = await unpacker.resolve(spec, undefined, trusting(key));
    const before = (await registry.requests()).length;
    expect(await unpacker.resolve(spec, exact, trusting(`${key}\n`))).toEqual(exact);
    expect((await registry.requests()).slice(before).map(({ method }) => method)).toEqual(["HEAD"]);

    expect(unpacker.identity(await unpacker.resolve(spec, exact, trusting(stranger)))).not.toEqual(
      unpacker.identity(exact),
    );
    expect((await failureOf(treeOf(unpacker.entries(exact, trusting(stranger))))).reason).toBe("SourceChanged");
    expect(pinnedSource({ type: "image", image: exact }).image).toEqual({ ...spec, ref });
    expect(unpacker.references(exact, contextOf().install)).toEqual([
      { kind: "Secret", name: "key", isPublicKey: true },
    ]);
  });

  test.each([undefined, { other: stranger }, { "cosign.pub": "text" }, { "cosign.pub": x25519 }])(
    "it fails closed on the Secret %#",
    async (key) => {
      const { spec, ref } = await pushed();
      const context = contextOf({ objects: { key } });
      for (const attempt of [
        () => pull(spec, context),
        () => treeOf(imageUnpacker().entries({ ...spec, ref }, context)),
      ]) {
        expect(await failureOf(attempt())).toMatchObject({
          reason: "SignatureRejected",
          message: expect.stringContaining('Secret "key"'),
        });
      }
    },
  );
});
