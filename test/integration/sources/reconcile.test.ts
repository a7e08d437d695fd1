// The sources under the real controller, on a real API server.
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import yaml from "js-yaml";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { API_VERSION } from "../../../src/api/catalog.ts";
import { API_SERVER_TOOLS, startApiServer } from "../../support/api-server.ts";
import { packageLines } from "../../support/catalogs.ts";
import { CONTROLLER_USER, catalogsOn, installManifests, putObject, startController } from "../../support/controller.ts";
import { createRepository, startHttpsGitServer } from "../../support/git-server.ts";
import { membersOf, startRegistry, tarOf } from "../../support/registry.ts";
import { startWebServer } from "../../support/sources.ts";
import { hasTools } from "../../support/tools.ts";
import { waitFor } from "../../support/wait.ts";

const fromMap = (name) => ({ type: "configMaps", configMaps: [{ name }] });
const fromUrl = (url, rest) => ({ type: "http", http: { url, ...rest } });
const example = (name) => yaml.load(readFileSync(`examples/${name}.yaml`, "utf8"));

async function stoppedAfterwards(starting) {
  const server = await starting;
  onTestFinished(() => server.stop());
  return server;
}

describe.skipIf(!hasTools(...API_SERVER_TOOLS, "docker-registry"))("the controller", () => {
  let api, controller, catalogs;

  beforeAll(async () => {
    api = await startApiServer();
    await installManifests(api);
    controller = await startController(api);
    catalogs = catalogsOn(api);
  });
  afterAll(async () => {
    await controller?.stop();
    await api?.stop();
  });

  const apply = (input) => api.kubectl(["apply", "--server-side", "-f", "-"], { input });
  const putMap = (name, data, rest) => putObject(api, "ConfigMap", name, { data, ...rest });
  const contentOf = async (name) => (await controller.read(`/catalogs/${name}/api/v1/all`)).text();
  const untilServed = (name, lines) => waitFor(async () => (await contentOf(name)) === lines);

  it("serves every example, once its address is that of a real server", async () => {
    const registry = await stoppedAfterwards(startRegistry());
    await registry.push("catalog:v1", { directory: "examples/catalog" });
    const [gitServer, repository] = [await stoppedAfterwards(startHttpsGitServer()), createRepository()];
    const files = membersOf("examples/catalog", "examples/catalog").filter(([name]) => !name.endsWith("/"));
    repository.commit(Object.fromEntries(files));
    await putMap("git-ca", { ca: gitServer.ca });
    const archive = gzipSync(await tarOf(membersOf("examples/catalog", "catalog")));
    const web = await stoppedAfterwards(startWebServer((_, response) => response.end(archive)));

    const [image, git, http] = ["image", "git", "http"].map(example);
    Object.assign(image.spec.source.image, { ref: `${registry.host}/catalog:v1`, plainHTTP: true });
    Object.assign(git.spec.source.git, { repository: gitServer.urlOf(repository), caConfigMap: "git-ca" });
    http.spec.source.http.url = http.spec.source.http.url.replace("https://files.example", web.url);
    await apply({ apiVersion: "v1", kind: "List", items: [image, git, http] });
    await apply(readFileSync("examples/config-maps.yaml", "utf8"));

    const { revision } = await catalogs.until("from-image");
    expect(revision.packages).toBe(2);
    expect((await catalogs.until("from-git")).revision.digest).toBe(revision.digest);
    expect((await catalogs.until("from-http")).revision.digest).toBe(revision.digest);
    expect((await catalogs.until("from-config-maps")).revision.packages).toBe(1);
    const { major, minor } = (await api.request("GET", "/version")).body;
    expect(web.requests[0].url).toBe(`/v${major}.${Number.parseInt(minor)}/catalog.tar.gz`);
  });

  it("publishes an edit of a ConfigMap, which a Catalog that follows its api/v1/all then gets", async () => {
    await putMap("edited", { "a.json": packageLines("one") });
    await catalogs.create("edited", { source: fromMap("edited") });
    await putMap("own-ca", { ca: (await catalogs.until("edited")).caBundle });
    const url = `${controller.url}/catalogs/edited/api/v1/all`;
    await catalogs.create("follower", { source: fromUrl(url, { caConfigMap: "own-ca", pollInterval: "1s" }) });
    expect((await catalogs.until("follower")).resolvedSource.http.etag).toBeDefined();

    await putMap("edited", { "a.json": packageLines("one") }, { binaryData: { "b.json": btoa(packageLines("two")) } });
    await untilServed("follower", packageLines("one") + packageLines("two"));
    expect(await contentOf("edited")).toBe(packageLines("one") + packageLines("two"));
    await catalogs.remove("follower");
  });

  it("serves the old content through a change of type, until the new is ready", async () => {
    await putMap("moved", { "a.json": packageLines("old") });
    await catalogs.create("moved", { source: fromMap("moved") });
    await catalogs.until("moved");

    const web = await stoppedAfterwards(startWebServer((_, response) => response.end(packageLines("new"))));
    let jobsAnswer;
    const answer = web.handle;
    web.handle = (request, response) =>
      web.requests.length === 1 ? answer(request, response) : (jobsAnswer = response);
    await catalogs.patch("moved", { spec: { source: { ...fromUrl(web.url), configMaps: null } } });
    await waitFor(() => jobsAnswer);
    const meanwhile = await catalogs.until("moved", ({ attempt }) => attempt.resolvedSource.type === "http");
    expect(meanwhile.resolvedSource.type).toBe("configMaps");
    expect(await contentOf("moved")).toBe(packageLines("old"));

    jobsAnswer.end(packageLines("new"));
    await untilServed("moved", packageLines("new"));
  });

  it("names an unknown variable, and unpacks again when a value changes, without touching the spec", async () => {
    const web = await stoppedAfterwards(
      startWebServer(({ url }, response) => response.end(packageLines(url.slice(1)))),
    );
    await putMap("facts", { other: "" });
    const spec = { source: fromUrl(`${web.url}/{region}`), variablesFrom: { configMap: "facts" } };
    await catalogs.create("fleet", spec);
    await catalogs.until(
      "fleet",
      (_, { Ready }) => Ready.reason === "InvalidVariable" && Ready.message.includes("{region}"),
    );

    for (const region of ["north", "south"]) {
      await putMap("facts", { region });
      await untilServed("fleet", packageLines(region));
      const status = { resolvedSource: { http: { url: `${web.url}/${region}` } } };
      expect(await catalogs.get("fleet")).toMatchObject({ metadata: { generation: 1 }, spec, status });
    }
  });

  it("runs no Job and writes nothing while the same manifest is applied and polled again and again", async () => {
    const web = await stoppedAfterwards(startWebServer((_, response) => response.end(packageLines("steady"))));
    const source = fromUrl(`${web.url}/{kube_minor_version}`, { pollInterval: "1s" });
    const manifest = { apiVersion: API_VERSION, kind: "Catalog", metadata: { name: "steady" }, spec: { source } };
    await apply(manifest);
    expect((await catalogs.until("steady")).attempt.number).toBe(1);
    const before = await catalogs.get("steady");

    for (let round = 0; round < 3; round++) {
      await apply(manifest);
      const seen = web.requests.length;
      await waitFor(() => web.requests.length > seen);
    }
    // A Job is named in the status before it starts, so an unchanged resourceVersion rules one out too.
    expect(await catalogs.get("steady")).toEqual(before);
    const specWrites = api
      .writes(CONTROLLER_USER)
      .filter((write) => write.resource === "catalogs" && !write.subresource);
    expect(specWrites).toEqual([]);
  });
});
