// Sequences in which a harmful update must not get out. Each has its own Catalog and package, named as the test's `row`.
import { gunzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { API_SERVER_TOOLS } from "../../support/api-server.ts";
import { canonicalLines, withoutBundles } from "../../support/catalogs.ts";
import { CATALOGS, NAMESPACE, putObject } from "../../support/controller.ts";
import { clusterCatalog, clusterExtension, OWNER } from "../../support/olm.ts";
import { packageOf } from "../../support/packages.ts";
import { revisionOf, runPlugin } from "../../support/plugin.ts";
import { hasTools } from "../../support/tools.ts";
import { waitFor } from "../../support/wait.ts";
import { EXTENSIONS, startBesideCatalogd } from "./beside-catalogd.ts";

const GUARDED = { policy: "Guarded", scope: "Installed" };
const V1 = { "1.0.0": {} };
const DROPS_API = { "1.0.0": {}, "1.1.0": { kinds: [] } };
const PRUNED = { "2.0.0": { entry: { replaces: "x", skipRange: "<2.0.0" } } };

describe.skipIf(!hasTools(...API_SERVER_TOOLS))("the guard", () => {
  let world;
  beforeAll(async () => {
    world = await startBesideCatalogd();
  });
  afterAll(() => world?.stop());

  /** `name` is the Catalog, and `row` its label, the package and the extension. */
  function scene(row, name = row) {
    const { api, catalogs, clusterCatalogs } = world;
    const digestOf = (versions) => revisionOf(Array.isArray(versions) ? versions : packageOf(row, versions));
    const self = {
      digestOf,
      put(versions) {
        const records = Array.isArray(versions) ? versions : packageOf(row, versions);
        return putObject(api, "ConfigMap", name, { data: { "c.json": canonicalLines(records) } });
      },
      create: (spec) =>
        api.request("POST", CATALOGS, {
          apiVersion: "catalogd.operatorframework.io/v1beta1",
          kind: "Catalog",
          metadata: { name, labels: { row } },
          spec: withoutBundles({
            source: { type: "configMaps", configMaps: [{ name }] },
            olm: {},
            publish: GUARDED,
            ...spec,
          }),
        }),
      patch: (patch) => catalogs.patch(name, patch),
      publish: (publish) => self.patch({ spec: { publish } }),
      /** Waits until it is served, and catalogd has it. */
      async served(versions) {
        const { revision } = await catalogs.until(name, (status) => status.revision?.digest === digestOf(versions));
        await waitFor(async () => (await clusterCatalogs.get(name)).spec.source.image.ref === revision.image);
        await world.setStatus(name);
        return catalogs.until(name, (_, { OfferedToOLM }) => OfferedToOLM.status === "True");
      },
      /** Fails as soon as it is served. */
      async held(versions, message = /harms 1 installed/) {
        const digest = digestOf(versions);
        const status = await catalogs.until(name, ({ revision, proposed }) =>
          proposed ? proposed.digest === digest && message.test(proposed.message) : revision?.digest === digest,
        );
        expect(status.revision?.digest, "the served revision").not.toBe(digest);
        return status;
      },
      async begin(versions, installed, { spec, ...catalog } = {}) {
        await self.put(versions);
        await self.create(spec);
        await self.served(versions);
        if (installed) await self.install(installed, catalog);
      },
      async install(installed, catalog) {
        await api.request(
          "POST",
          EXTENSIONS,
          clusterExtension(row, row, { selector: { matchLabels: { row } }, ...catalog }),
        );
        await self.upgrade(installed);
      },
      /** Waits until the controller has seen it, which shows in what it remembers. */
      async upgrade(installed) {
        await self.extension({ status: clusterExtension(row, row, { installed }).status });
        await waitFor(async () => (await remembered())[row]?.installed?.version === installed);
      },
      extension: (patch) => api.request("PATCH", `${EXTENSIONS}/${row}`, patch),
      range: (version) => self.extension({ spec: { source: { catalog: { version } } } }),
    };
    return self;
  }

  async function remembered() {
    const { body } = await world.api.request(
      "GET",
      `/api/v1/namespaces/${NAMESPACE}/configmaps/catalog-unpacker-installed`,
    );
    return JSON.parse(gunzipSync(Buffer.from(body.binaryData["bundles.json.gz"], "base64")));
  }

  test("an approval is spent when its revision is replaced", async () => {
    const it = scene("replaced");
    const [v2, v3] = [DROPS_API, { ...DROPS_API, "1.2.0": { kinds: [] } }];
    await it.begin(V1, "1.0.0");
    await it.put(v2);
    await it.publish({ approvedDigest: it.digestOf(v2) });
    await it.served(v2);
    await it.put(v3);
    await it.served(v3);
    await it.upgrade("1.2.0");
    await it.put(v2);
    expect((await it.held(v2, /approvalRound to 2/)).approval.state).toBe("Spent");
  });

  test("or rolled back from; approve then renews it, but with no terminal only by its digest", async () => {
    const it = scene("unpinned");
    await it.begin(V1, "1.0.0", { spec: { publish: { policy: "Manual", approvedDigest: it.digestOf(V1) } } });
    await it.put(DROPS_API);
    await it.publish({ approvedDigest: it.digestOf(DROPS_API) });
    await it.served(DROPS_API);
    await it.publish({ pinnedDigest: it.digestOf(V1) });
    await it.served(V1);
    await it.publish({ pinnedDigest: null });
    await it.held(DROPS_API, /is spent/);

    const approve = (...args) => runPlugin(["approve", "unpinned", ...args], world.api.kubeconfig);
    expect(await approve()).toMatchObject({ code: 1, stderr: expect.stringContaining("or pass --yes") });
    const approving = approve(it.digestOf(DROPS_API));
    await it.served(DROPS_API);
    expect((await approving).code).toBe(0);
  });

  test.each([
    ["label", { metadata: { labels: { row: "mistyped" } } }, { metadata: { labels: { row: "label" } } }],
    ["olm", { spec: { olm: null } }, { spec: { olm: {} } }],
    ["priority", { spec: { olm: { priority: -1 } } }, { spec: { olm: { priority: 0 } } }],
  ])("after a slip in the Catalog's %s, only an approval ends a hold", async (row, slip, undo) => {
    const it = scene(row);
    await it.begin(V1, "1.0.0", { spec: { publish: {} } });
    await it.put(DROPS_API);
    await it.held(DROPS_API);
    await it.patch(slip);
    await world.catalogs.until(row, ({ proposed }) => !proposed || proposed.harm.needsApproval);
    await it.patch(undo);
    await it.range("1.0.0");
    await it.held(DROPS_API, /edited since/);
  });

  test("a hold outlasts the Catalog, which is deleted and made again", async () => {
    const it = scene("remade");
    await it.begin(V1, "1.0.0", { version: "1.x" });
    await it.put(PRUNED);
    await it.held(PRUNED);
    await world.catalogs.remove("remade");
    await waitFor(() =>
      world.clusterCatalogs.get("remade").then(
        () => false,
        () => true,
      ),
    );
    await it.create();
    await it.held(PRUNED);
  });

  test("a hold outlasts an extension's slip, and ends when it resolves without harm", async () => {
    const it = scene("range");
    await it.begin(V1, "1.0.0");
    await it.put(DROPS_API);
    await it.held(DROPS_API);
    await it.range("9.9.9");
    await it.extension({ status: { conditions: [{ type: "Installed", status: "Unknown" }] } });
    await it.held(DROPS_API, /not known/);
    await it.extension({ status: { conditions: null } });
    await it.held(DROPS_API, /Guarded: harms 1/);
    await it.range("1.0.x");
    await it.served(DROPS_API);
  });

  test("an extension whose status.install is dropped is not a new install", async () => {
    const it = scene("dropped");
    await it.begin(V1, "1.0.0");
    await it.extension({ status: { install: null, conditions: [{ type: "Installed", status: "Unknown" }] } });
    await it.put(DROPS_API);
    expect((await it.held(DROPS_API, /OLM cannot tell/)).proposed.impact.verdict).toBe("Unknown");
  });

  test("nothing goes out by itself under suspend", async () => {
    const it = scene("suspended");
    await it.begin(V1, "1.0.0", { version: "1.x" });
    await it.put(PRUNED);
    await it.held(PRUNED);
    await it.patch({ spec: { suspend: true } });
    await it.range(">=1");
    expect((await it.held(PRUNED, /spec\.suspend/)).proposed.reason).toBe("Suspended");
    await it.patch({ spec: { suspend: false } });
    await it.served(PRUNED);
  });

  test("of two Catalogs that are unpinned together, the second is judged against the first one's result", async () => {
    const [home, ...pair] = [scene("tie"), scene("tie", "tie-one"), scene("tie", "tie-two")];
    await home.begin(V1, undefined, { spec: { olm: { priority: -1 } } });
    const [unrelated, both] = [packageOf("unrelated", V1), packageOf("tie", { "3.0.0": {} })];
    for (const it of pair) {
      await it.begin(unrelated, undefined, { spec: { publish: { ...GUARDED, pinnedDigest: it.digestOf(unrelated) } } });
      await it.put(both);
    }
    // It is not installed, so either Catalog alone lets it install, and the two together tie.
    await world.api.request(
      "POST",
      EXTENSIONS,
      clusterExtension("tie", "tie", { selector: { matchLabels: { row: "tie" } }, version: "3.x" }),
    );
    for (const name of ["tie-one", "tie-two"])
      await world.catalogs.until(name, ({ proposed }) => proposed?.impact?.affected === 1);
    await Promise.all(pair.map((it) => it.publish({ pinnedDigest: null })));
    const first = await waitFor(async () => {
      const statuses = await Promise.all(["tie-one", "tie-two"].map((name) => world.catalogs.until(name, () => true)));
      return statuses.findIndex(({ proposed }) => !proposed) + 1;
    });
    await pair[2 - first].held(both, /OLM does not have the served revision/);
    await pair[first - 1].served(both);
    await pair[2 - first].held(both, /Guarded: harms 1/);
  });

  test("what is installed is remembered past a rollback, its history and a restart", async () => {
    const it = scene("past");
    const v2 = { ...V1, "1.1.0": { kinds: ["Widget", "Gadget"] } };
    const v3 = { ...V1, "1.2.0": { entry: { replaces: "past.v1.0.0", skips: ["past.v1.1.0"] } } };
    await it.begin(V1, "1.0.0");
    await it.put(v2);
    await it.served(v2);
    await it.upgrade("1.1.0");
    await it.publish({ pinnedDigest: it.digestOf(V1), historyLimit: 0 });
    await it.served(V1);
    await it.put(v3);
    await it.held(v3, /pinnedDigest/);
    await world.restart();
    await it.publish({ pinnedDigest: null });
    await it.held(v3);
  });

  test("a package that goes and returns with another image is held", async () => {
    const it = scene("returns");
    const [gone, back] = [packageOf("unrelated", V1), { "1.0.0": { image: "registry.example/rebuilt:v1" } }];
    await it.begin(V1, "1.0.0");
    await it.put(gone);
    await it.publish({ approvedDigest: it.digestOf(gone) });
    await it.served(gone);
    await it.put(back);
    await it.held(back);
  });

  test("a first revision that lacks the installed package is held, until another Catalog has it", async () => {
    const [it, other] = [scene("first"), scene("first", "first-other")];
    const unrelated = packageOf("unrelated", V1);
    const catalog = { selector: { matchLabels: { row: "first" } }, version: "1.x", installed: "1.0.0" };
    await world.api.request("POST", EXTENSIONS, clusterExtension("first", "first", catalog));
    await it.put(unrelated);
    await it.create();
    await it.held(unrelated);
    await other.begin(V1);
    await it.served(unrelated);
  });

  test("adding spec.olm to a Catalog that serves is judged as a publication", async () => {
    const it = scene("added");
    await it.begin(V1, "1.0.0", { spec: { publish: {} } });
    await it.patch({ spec: { olm: null } });
    await it.put(DROPS_API);
    await world.catalogs.until("added", ({ revision }) => revision.digest === it.digestOf(DROPS_API));
    await it.patch({ spec: { olm: {} } });
    await world.catalogs.until("added", (_, { OfferedToOLM }) => /harms 1/.test(OfferedToOLM.message));
    await expect(world.clusterCatalogs.get("added")).rejects.toThrow("not found");
    await it.publish({ approvedDigest: it.digestOf(DROPS_API) });
    await it.served(DROPS_API);
  });

  test("a ClusterCatalog that is put under guard is the baseline, and keeps its image and priority meanwhile", async () => {
    const { clusterCatalogs, catalogs } = world;
    const it = scene("theirs");
    const ref = `registry.example/theirs@sha256:${"1".repeat(64)}`;
    const metadata = { labels: { row: "theirs" }, annotations: { [OWNER]: "Catalog" } };
    world.content.set("theirs", canonicalLines(packageOf("theirs", V1)));
    await clusterCatalogs.create(
      clusterCatalog(
        "theirs",
        { ref: "registry.example/theirs:v1", pollIntervalMinutes: 1 },
        { metadata, priority: 5 },
      ),
    );
    await world.setStatus("theirs", (status) => void (status.resolvedSource.image.ref = ref));
    await world.api.request(
      "POST",
      EXTENSIONS,
      clusterExtension("theirs", "theirs", { selector: { matchLabels: { row: "theirs" } }, installed: "1.0.0" }),
    );
    await it.put(DROPS_API);
    await it.create();
    await it.held(DROPS_API);
    await it.publish({ approvedDigest: it.digestOf(DROPS_API) });
    await catalogs.until(
      "theirs",
      ({ revision }, { OfferedToOLM }) => revision && OfferedToOLM.reason === "SettingsDiffer",
    );
    expect((await clusterCatalogs.get("theirs")).spec).toMatchObject({ priority: 5, source: { image: { ref } } });
    expect((await clusterCatalogs.get("theirs")).spec.source.image.pollIntervalMinutes).toBeUndefined();
    await it.patch({ spec: { olm: { priority: 5 } } });
    await it.served(DROPS_API);
  });
});
