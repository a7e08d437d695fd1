// --fail-on-harm on a cluster. The API server proxies to no loopback address, so a front does that one thing for it.
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:https";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { API_SERVER_TOOLS } from "../../support/api-server.ts";
import { canonicalLines, packageRecords, temporaryDirectory } from "../../support/catalogs.ts";
import { putObject } from "../../support/controller.ts";
import { catalogdStatus, clusterCatalog, clusterExtension } from "../../support/olm.ts";
import { revisionOf, runPlugin } from "../../support/plugin.ts";
import { hasTools } from "../../support/tools.ts";
import { waitFor } from "../../support/wait.ts";
import { EXTENSIONS, startBesideCatalogd } from "./beside-catalogd.ts";

const A = packageRecords("a", ["1.0.0", "1.1.0", "2.0.0"]);
A.at(-1).properties.shift();
const B = packageRecords("b");
const REF = `registry.example/other@sha256:${"0".repeat(64)}`;
const SOURCE = { type: "configMaps", configMaps: [{ name: "main" }] };

const myA = (fields) => clusterExtension("my-a", "a", { version: "1.0.x", ...fields });
const other = (spec, ref = REF) => clusterCatalog("other", { ref }, spec);
const main = (spec, labels = { tier: "gold" }) => ({
  apiVersion: "catalogd.operatorframework.io/v1beta1",
  kind: "Catalog",
  metadata: { name: "main", labels },
  spec: { source: SOURCE, olm: { priority: 5 }, ...spec },
});

function fileOf(name, text) {
  const path = join(temporaryDirectory(), name);
  writeFileSync(path, text);
  return path;
}

async function startFront({ api, certificate, controller, content }) {
  const front = createServer(certificate, (incoming, response) => {
    const [, service, path] = /\/services\/https:([\w-]+):443\/proxy(.*)/.exec(incoming.url) ?? [];
    if (service === "catalogd-service") {
      const body = content.get(/^\/catalogs\/(\w+)\/api\/v1\/all$/.exec(path)?.[1]);
      return void response.writeHead(body ? 200 : 404).end(body);
    }
    const [url, ca] = service ? [controller.url + path, certificate.ca] : [api.url + incoming.url, api.ca];
    const { host: _, authorization, ...headers } = incoming.headers;
    const options = { ca, method: incoming.method, headers: service ? headers : { ...headers, authorization } };
    incoming.pipe(
      request(url, options, (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers))),
    );
  });
  await once(front.listen(0, "127.0.0.1"), "listening");
  const config = JSON.parse(readFileSync(api.kubeconfig, "utf8"));
  config.clusters[0].cluster = {
    server: `https://127.0.0.1:${front.address().port}`,
    "certificate-authority-data": Buffer.from(certificate.ca).toString("base64"),
  };
  return { kubeconfig: fileOf("kubeconfig", JSON.stringify(config)), stop: () => front.close().closeAllConnections() };
}

describe.skipIf(!hasTools(...API_SERVER_TOOLS))("the gate on a cluster", () => {
  let world, front;
  const put = (records) => putObject(world.api, "ConfigMap", "main", { data: { "c.json": canonicalLines(records) } });

  async function gate(args, manifests) {
    const file = manifests ? ["-f", fileOf("manifests.json", canonicalLines(manifests))] : [];
    const { code, stdout, stderr } = await runPlugin([...args, ...file, "--fail-on-harm", "-o=json"], front.kubeconfig);
    const result = stdout ? JSON.parse(stdout) : {};
    const harms = result.impact?.flatMap(({ name, harms }) => harms.map((harm) => `${name} ${harm}`));
    return { code, stderr, ...result, harms };
  }

  beforeAll(async () => {
    world = await startBesideCatalogd();
    front = await startFront(world);
    const { api, catalogs, clusterCatalogs, content } = world;
    await put([...A, ...B]);
    await catalogs.create("main", main().spec);
    await catalogs.patch("main", { metadata: { labels: main().metadata.labels } });
    await waitFor(async () => (await clusterCatalogs.get("main")).metadata.labels.tier);
    content.set("main", canonicalLines([...A, ...B])).set("other", canonicalLines(B));
    await world.setStatus("main");
    await clusterCatalogs.create(other(), catalogdStatus("other", REF));
    const gold = { matchLabels: { tier: "gold" } };
    await api.request("POST", EXTENSIONS, myA({ installed: "1.0.0", selector: gold }));
    const myB = clusterExtension("my-b", "b", { installed: "1.0.0" });
    await api.request("POST", EXTENSIONS, { ...myB, spec: { ...myB.spec, fieldOfNewerOlm: true } });
    const going = clusterExtension("going", "a", { installed: "1.1.0" });
    await api.request("POST", EXTENSIONS, { ...going, metadata: { name: "going", finalizers: ["example.com/hold"] } });
    await api.request("DELETE", `${EXTENSIONS}/going`);
  });

  afterAll(async () => {
    front?.stop();
    await world?.stop();
  });

  test("a manifest keeps its live status, among the cluster's other extensions", async () => {
    expect(await gate(["plan"], [myA({ version: "1.x", installed: "2.0.0" }), main(), other()])).toMatchObject({
      code: 0,
      extensions: [
        { name: "my-a", installed: { version: "1.0.0" }, steps: [{ version: "1.1.0" }] },
        { name: "my-b", outcome: "UpToDate" },
      ],
    });
  });

  test.each([
    ["raises a version to a bundle that drops an API", [myA({ version: ">=1.0.0" })], ["my-a ApiRemoved"]],
    ["adds an extension that cannot be installed", [clusterExtension("new", "absent")], ["new Unresolvable"]],
    ["raises a priority to a tie", [other({ priority: 5 })], ["my-b Unresolvable"]],
    ["lowers a Catalog's priority", [main({ olm: { priority: -1 } })], ["my-b CatalogChanged"]],
    ["drops a label", [main({}, {})], ["my-a Unresolvable"]],
    ["removes spec.olm", [main({ olm: undefined })], ["my-a Unresolvable", "my-b CatalogChanged"]],
  ])("a change that %s fails", async (_, manifests, harms) => {
    expect(await gate(["plan"], manifests)).toMatchObject({ code: 1, verdict: "Harmful", harms });
  });

  test.each([
    ["a new catalog", clusterCatalog("third", { ref: REF })],
    ["another image", other({}, "registry.example/other:v2")],
    ["a filter that no policy judges", main({ publish: { policy: "Automatic" }, packages: { include: ["a"] } })],
  ])("the impact of %s is unknown", async (_, manifest) => {
    expect(await gate(["plan"], [manifest])).toMatchObject({ code: 1, verdict: "Unknown" });
  });

  test("without the flag, harm is shown first and the exit code is 0", async () => {
    const file = fileOf("a.json", canonicalLines([myA({ version: ">=1.0.0" })]));
    const stdout = expect.stringMatching(/^Impact: it affects 1 of 2 extensions, and harms 1.*ApiRemoved.*OUTCOME/s);
    expect(await runPlugin(["plan", "-f", file], front.kubeconfig)).toMatchObject({ code: 0, stdout });
  });

  test("a held revision fails whatever is included, and passes with the edit that it needs", async () => {
    const records = [...packageRecords("a", ["1.1.0"]), ...B];
    records[1].entries[0].skipRange = "<1.1.0";
    await put(records);
    await world.catalogs.until("main", ({ proposed }) => proposed?.digest === revisionOf(records));
    const harmful = { code: 1, harms: ["my-a Unresolvable"] };
    expect(await gate(["diff", "--catalog=main", "--include=b"])).toMatchObject(harmful);
    expect(await gate(["diff", "--catalog=main"], [myA()])).toMatchObject({ ...harmful, assumed: [{ name: "my-a" }] });
    expect(await gate(["diff", "--catalog=main"], [clusterExtension("x", "absent")])).toMatchObject({
      code: 1,
      unchecked: [{ name: "x" }],
    });
    expect(await gate(["plan", "--proposed=main"])).toMatchObject(harmful);
    expect(await gate(["plan", "--proposed=main"], [myA({ version: "1.x" })])).toMatchObject({ code: 0 });
  });
});
