import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { imageUnpacker } from "../../../src/unpack/sources/image/unpacker.ts";
import { createCertificate } from "../../support/certificate.ts";
import { contextOf, failureOf, pull, secretOf, treeOf } from "../../support/image-source.ts";
import { buildImage, buildIndex, startRegistry, tarOf } from "../../support/registry.ts";
import { hasTools } from "../../support/tools.ts";
import { freePort } from "../../support/wait.ts";

const login = { username: "usér", password: "pä:ss:wörd✓" };
const auth = Buffer.from(`${login.username}:${login.password}`).toString("base64");
const layers = [{ "configs/a": "1" }];

describe.skipIf(!hasTools("docker-registry", "htpasswd", "zstd"))(
  "a real registry with a password and a private CA",
  () => {
    let registry;
    let tls;
    beforeAll(async () => {
      tls = await createCertificate(["127.0.0.1"]);
      registry = await startRegistry({ ...login, tls });
      await registry.push("team/catalog:v1", { layers });
    });
    afterAll(() => registry.stop());

    const specOf = (name = "team/catalog:v1") => ({
      ref: `${registry.host}/${name}`,
      pullSecret: "own",
      caConfigMap: "ca",
    });
    const contextWith = ({ objects, ...rest } = {}) =>
      contextOf({
        objects: { own: secretOf({ [registry.host]: login }), ca: { "any-key": tls.ca }, ...objects },
        ...rest,
      });
    async function requestsDuring(action) {
      const before = (await registry.requests()).length;
      await action();
      return (await registry.requests()).slice(before);
    }

    test.each([
      ["auth", (host) => secretOf({ [`https://${host}/v1/`]: { auth } })],
      ["auth without padding", (host) => secretOf({ [host]: { auth: auth.replaceAll("=", ""), email: null } })],
      ["username and password", (host) => secretOf({ [host]: login })],
      ["the dockercfg form", (host) => ({ ".dockercfg": JSON.stringify({ [host]: { auth } }) })],
    ])("opens to a Secret with %s", async (_, secretFor) => {
      expect(await pull(specOf(), contextWith({ objects: { own: secretFor(registry.host) } }))).toEqual({ a: "1" });
    });

    test("a fixed Secret works at once, and a spoiled one stops working", async () => {
      const unpacker = imageUnpacker();
      const resolve = (password) =>
        unpacker.resolve(
          specOf(),
          undefined,
          contextWith({ objects: { own: secretOf({ [registry.host]: { ...login, password } }) } }),
        );
      expect((await failureOf(resolve("wrong"))).reason).toBe("Unauthorized");
      expect((await resolve(login.password)).ref).toContain("@sha256:");
      expect((await failureOf(resolve("wrong"))).reason).toBe("Unauthorized");
    });

    test("is trusted through the install's CA or by skipping the check, and not otherwise", async () => {
      const spec = { ...specOf(), caConfigMap: undefined };
      const install = { authorities: [{ kind: "ConfigMap", name: "ca" }] };
      expect(await pull(spec, contextWith({ install }))).toEqual({ a: "1" });
      expect(await pull({ ...spec, insecureSkipTLSVerify: true }, contextWith())).toEqual({ a: "1" });
      const failure = await failureOf(pull(spec, contextWith()));
      expect(failure).toMatchObject({
        reason: "UntrustedCertificate",
        message: expect.stringContaining("caConfigMap"),
      });
    });

    test("an unchanged poll is one HEAD, and a moved tag is seen", async () => {
      const [unpacker, spec] = [imageUnpacker(), specOf("polled:v1")];
      await registry.push("polled:v1", { layers });
      const exact = await unpacker.resolve(spec, undefined, contextWith());
      const poll = () => unpacker.resolve(spec, exact, contextWith());
      expect(await requestsDuring(poll)).toEqual([{ method: "HEAD", path: "/v2/polled/manifests/v1", status: 200 }]);
      const digest = await registry.push("polled:v1", { layers: [{ "configs/a": "2" }] });
      expect((await poll()).ref).toBe(`${registry.host}/polled@${digest}`);
    });

    test.each(["oci", "docker"])("an index of %s images for another platform is read", async (format) => {
      const image = await buildImage({ layers, format });
      await registry.push(
        `index:${format}`,
        buildIndex([{ image, platform: { os: "linux", architecture: "mips" } }], format),
      );
      expect(await pull(specOf(`index:${format}`), contextWith())).toEqual({ a: "1" });
    });

    test("a zstd layer of several frames is read", async () => {
      const text = randomBytes(300_000).toString("hex");
      const tar = await tarOf({ "configs/a": text });
      const frames = [tar.subarray(0, 200_000), tar.subarray(200_000)].map((input) =>
        execFileSync("zstd", ["-c"], { input }),
      );
      const layer = { mediaType: "application/vnd.oci.image.layer.v1.tar+zstd", bytes: Buffer.concat(frames) };
      await registry.push("zstd:v1", { layers: [layer] });
      expect(await pull(specOf("zstd:v1"), contextWith())).toEqual({ a: text });
    });

    test("a missing tag, and a digest deleted after it was resolved, are NotFound", async () => {
      expect(await failureOf(pull(specOf("gone:v1"), contextWith()))).toMatchObject({
        reason: "NotFound",
        retry: "withBackoff",
      });
      const digest = await registry.push("gone:v1", { layers });
      const exact = await imageUnpacker().resolve(specOf("gone:v1"), undefined, contextWith());
      await registry.delete("gone", digest);
      expect((await failureOf(treeOf(imageUnpacker().entries(exact, contextWith())))).reason).toBe("NotFound");
    });

    test("as a mirror with its own credentials, it stands in for a registry that cannot be reached", async () => {
      const home = `127.0.0.1:${await freePort()}`;
      const conf = {
        conf: `[[registry]]\nlocation = "${home}/far"\n[[registry.mirror]]\nlocation = "${registry.host}/team"`,
      };
      const own = secretOf({ [home]: { username: "other", password: "other" }, [`${registry.host}/team`]: login });
      const context = contextWith({
        objects: { conf, own },
        install: { registries: { kind: "ConfigMap", name: "conf" } },
      });
      const exact = await imageUnpacker().resolve({ ...specOf(), ref: `${home}/far/catalog:v1` }, undefined, context);
      expect(exact.ref).toMatch(`${home}/far/catalog@sha256:`);
      expect(await treeOf(imageUnpacker().entries(exact, context))).toEqual({ a: "1" });
    });

    test("an update fetches only the layers that changed or touch the catalog", async () => {
      const base = { "bin/opm": randomBytes(100_000), "configs/": "", "etc/.wh.motd": "" };
      const lower = [base, { "configs/a": "1", "configs/b": "1" }, { "configs/.wh.b": "" }];
      const context = contextWith();
      async function fetched(cache, directory) {
        const image = await buildImage({ layers: [...lower, { "tmp/cache": cache }] });
        await registry.push("update:v1", image);
        const requests = await requestsDuring(async () => {
          const tree = await pull({ ...specOf("update:v1"), directory }, context);
          expect(Object.keys(tree)).toEqual([directory ? "opm" : "a"]);
        });
        return image.layers.map(({ descriptor }) => requests.some(({ path }) => path.endsWith(descriptor.digest)));
      }
      expect(await fetched("one")).toEqual([true, true, true, true]);
      expect(await fetched("two")).toEqual([false, true, true, true]);
      expect(await fetched("two")).toEqual([false, true, true, false]);
      expect(context.hints.size).toBe(2);
      expect(await fetched("two", "bin")).toEqual([true, true, true, true]);
    });
  },
);
