// What every source type must do. A new type gets a line in PLACES, or the first test fails.
import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { posix } from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { pinnedSource } from "../../../src/edit/pinned-source.ts";
import { exactSource, source as schema } from "../../../src/api/source.ts";
import { createSources } from "../../../src/unpack/table.ts";
import { canonicalLines, packageRecords } from "../../support/catalogs.ts";
import { createRepository, startHttpsGitServer } from "../../support/git-server.ts";
import { jsonLines, unpack } from "../../support/pipeline.ts";
import { startRegistry, tarOf } from "../../support/registry.ts";
import { failureOf, sourceContext, startWebServer } from "../../support/sources.ts";
import { hasTools } from "../../support/tools.ts";

const PASSWORD = "hush-hush";
const LOGIN = { username: "reader", password: PASSWORD };
const below = (directory, files) =>
  Object.fromEntries(Object.entries(files).map(([path, content]) => [`${directory}/${path}`, content]));

/** Each starts a real server. `offer` puts files there and gives the member of `spec.source` that names them. */
const PLACES = {
  async image(objects) {
    const registry = await startRegistry(LOGIN);
    objects["Secret/login"] = { ".dockerconfigjson": registry.dockerConfig };
    async function offer(files) {
      await registry.push("catalog:v1", { layers: [below("top", files)] });
      return { ref: `${registry.host}/catalog:v1`, directory: "/top", pullSecret: "login", plainHTTP: true };
    }
    return { offer, stop: () => registry.stop() };
  },

  async git(objects) {
    const [server, repository] = [await startHttpsGitServer(LOGIN), createRepository()];
    Object.assign(objects, { "Secret/login": LOGIN, "ConfigMap/ca": { "ca.crt": server.ca } });
    function offer(files) {
      repository.commit(below("top", files));
      const access = { authSecret: "login", caConfigMap: "ca" };
      return { repository: server.urlOf(repository), ref: { branch: "main" }, directory: "top", ...access };
    }
    return { offer, stop: () => server.stop() };
  },

  async http(objects) {
    const web = await startWebServer();
    objects["Secret/login"] = LOGIN;
    async function offer(files) {
      const archive = gzipSync(await tarOf(below("top", files)));
      web.handle = (_, response) => response.end(archive);
      return { url: `${web.url}/catalog.tgz`, directory: "top", authSecret: "login" };
    }
    return { offer, stop: () => web.stop() };
  },

  configMaps(objects) {
    function offer(files) {
      const paths = [...new Set(Object.keys(files).map((path) => posix.dirname(path)))];
      return paths.map((path, i) => {
        const own = Object.entries(files).filter(([name]) => posix.dirname(name) === path);
        objects[`ConfigMap/map-${i}`] = Object.fromEntries(
          own.map(([name, content]) => [posix.basename(name), content]),
        );
        return { name: `map-${i}`, path };
      });
    }
    return { offer, stop() {} };
  },
};

/** Files that come in another order than they are read in, one of them ignored, and the digest that they must give. */
function catalogAt(version) {
  const [inner, outer] = [packageRecords("inner", [version]), packageRecords("outer")];
  return {
    files: {
      "a.yaml": outer.map((record) => `---\r\n# A comment\r\n${JSON.stringify(record)}\r\n`).join(""),
      "a/catalog.json": jsonLines(inner),
      "README.md": "Not: a: catalog",
      ".indexignore": "README.md\n",
    },
    digest: `sha256:${createHash("sha256")
      .update(canonicalLines([...inner, ...outer]))
      .digest("hex")}`,
  };
}

it("covers every type that the CRD admits", () => {
  expect(Object.keys(PLACES)).toEqual(schema.shape.type.options);
});

it("finds nothing wrong with the example catalog", async () => {
  const [sources, context] = [createSources(), sourceContext()];
  const exact = await sources.resolve({ type: "local", local: { path: "examples/catalog" } }, undefined, context);
  const { summary } = await unpack(sources.entries(exact, context));
  expect(summary).toMatchObject({ packages: 2, bundles: 3, findings: 0 });
});

describe.skipIf(!hasTools("docker-registry", "htpasswd")).each(Object.keys(PLACES))(
  "a source of the type %s",
  (type) => {
    const [sources, objects] = [createSources(), {}];
    const [first, second] = [catalogAt("1.0.0"), catalogAt("2.0.0")];
    const context = sourceContext(objects);
    let place;

    beforeAll(async () => {
      place = await PLACES[type](objects);
    });
    afterAll(() => place?.stop());

    const offer = async ({ files }) => schema.parse({ type, [type]: await place.offer(files) });
    const resolve = (spec, previous) => sources.resolve(spec, previous, context);

    /** As a Job does: from JSON, with nothing remembered, and able to read only what was declared. */
    async function digestOf(exact) {
      const mounted = sources.references(exact, context.install).map(({ kind, name }) => `${kind}/${name}`);
      const job = sourceContext(Object.fromEntries(mounted.map((name) => [name, objects[name]])));
      try {
        const entries = createSources().entries(exactSource.parse(JSON.parse(JSON.stringify(exact))), job);
        return (await unpack(entries)).summary.digest;
      } finally {
        expect(readdirSync(job.scratch)).toEqual([]);
      }
    }

    it("gives the same digest as any other for the same files", async () => {
      expect(await digestOf(await resolve(await offer(first)))).toBe(first.digest);
    });

    it.runIf(type !== "configMaps" && type !== "local")("can be pinned to what it resolved to", async () => {
      const exact = await resolve(await offer(first));
      expect(sources.identity(await resolve(schema.parse(pinnedSource(exact))))).toEqual(sources.identity(exact));
    });

    it("resolves to the same thing until the content changes", async () => {
      const spec = await offer(first);
      const exact = await resolve(spec);
      expect(await resolve(spec, exact)).toEqual(exact);
      const next = await resolve(await offer(second), exact);
      expect(sources.identity(next)).not.toEqual(sources.identity(exact));
      expect(await digestOf(next)).toBe(second.digest);
    });

    it("gives the content that was resolved or says that it has changed, but never other content", async () => {
      const exact = await resolve(await offer(first));
      await offer(second);
      const outcome = await digestOf(exact).catch(({ reason, retry }) => `${reason} ${retry}`);
      expect([first.digest, "SourceChanged withBackoff"]).toContain(outcome);
    });

    it("keeps secrets out of the exact source", async () => {
      const exact = await resolve(await offer(first));
      expect(JSON.stringify([exact, sources.describe(exact)])).not.toContain(PASSWORD);
    });

    it("names each object that it refers to when that is missing", async () => {
      const spec = await offer(first);
      const references = sources.references(spec, context.install);
      expect(references).not.toEqual([]);
      for (const { kind, name } of references) {
        const without = sourceContext({ ...objects, [`${kind}/${name}`]: undefined });
        expect((await failureOf(sources.resolve(spec, undefined, without))).message).toContain(`${kind} "${name}"`);
      }
    });

    it("does no work once aborted", async () => {
      const aborted = { ...context, signal: AbortSignal.abort(new Error("no longer wanted")) };
      const spec = await offer(first);
      await expect(sources.resolve(spec, undefined, aborted)).rejects.toThrow("no longer wanted");
      await expect(unpack(sources.entries(await resolve(spec), aborted))).rejects.toThrow("no longer wanted");
    });
  },
);
