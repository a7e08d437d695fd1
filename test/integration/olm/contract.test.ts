// One cluster goes from catalogd to us and back, so the tests run in this order.
import { writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import yaml from "js-yaml";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { API_SERVER_TOOLS } from "../../support/api-server.ts";
import { canonicalLines, packageLines, packageRecords, temporaryDirectory } from "../../support/catalogs.ts";
import { CATALOGS, putObject } from "../../support/controller.ts";
import {
  APPLY_ALL,
  BUT_SERVICE,
  CATALOGD_HOST,
  catalogdMetadata,
  catalogdPod,
  catalogdStatus,
  clusterCatalog,
  NAME_LABEL,
  OLM_NAMESPACE,
  OWNER,
} from "../../support/olm.ts";
import { hasTools } from "../../support/tools.ts";
import { waitFor } from "../../support/wait.ts";
import { download, operatorController } from "./operator-controller.ts";
import { CLUSTER_CATALOGS, OVERLAY, startWorld } from "./world.ts";

const PODS = `/api/v1/namespaces/${OLM_NAMESPACE}/pods`;
const WEBHOOKS = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";
const REFRESH = "catalogd.operatorframework.io/refresh";

describe.skipIf(!hasTools(...API_SERVER_TOOLS, "docker-registry"))("the olm-v1 overlay", () => {
  let world, api, catalogs, clusterCatalogs, contentOf;

  const gone = (path) => waitFor(async () => !(await world.exists(path)));
  const offered = async (name, reason) => {
    const { conditions } = await catalogs.until(name, (_, { OfferedToOLM }) => OfferedToOLM?.reason === reason);
    return conditions.find(({ type }) => type === "OfferedToOLM");
  };
  const ourWrites = (resource) =>
    api
      .writes(`system:serviceaccount:${OLM_NAMESPACE}:catalog-unpacker`)
      .filter((write) => write.resource === resource);
  const putLines = (name, lines) => putObject(api, "ConfigMap", name, { data: { "c.json": lines } }, OLM_NAMESPACE);
  async function createFromConfigMap(name, spec) {
    await putLines(name, packageLines(name));
    await catalogs.create(name, { source: { type: "configMaps", configMaps: [{ name }] }, ...spec });
  }

  /** Makes the API server refuse to create the resource, through a webhook like catalogd's that nothing answers. */
  async function refuseToCreate(path, probe) {
    const [, , group, version, resource] = path.split("/");
    const webhook = {
      name: "unanswered.example.com",
      admissionReviewVersions: ["v1"],
      sideEffects: "None",
      clientConfig: { url: "https://127.0.0.1:1/" },
      rules: [{ apiGroups: [group], apiVersions: [version], operations: ["CREATE"], resources: [resource] }],
    };
    await api.request("POST", WEBHOOKS, { metadata: { name: resource }, webhooks: [webhook] });
    await waitFor(async () => (await api.request("POST", `${path}?dryRun=All`, probe)).status === 500);
    return () => api.request("DELETE", `${WEBHOOKS}/${resource}`);
  }

  beforeAll(async () => {
    world = await startWorld();
    ({ api, catalogs, clusterCatalogs } = world);
    contentOf = operatorController(world.service);
  });
  afterAll(() => world?.stop());

  describe("taking over from catalogd", () => {
    const before = {};
    let image;

    beforeAll(async () => {
      await api.request("POST", PODS, catalogdPod());
      image = await world.push("live", packageLines("live"));
      for (const name of ["live", "unreachable", "taken"]) {
        const ref = name === "unreachable" ? `${world.registry.host}/unreachable:v1` : image.ref;
        const object = clusterCatalog(name, { ref }, { metadata: catalogdMetadata(name) });
        before[name] = await clusterCatalogs.create(object, catalogdStatus(name, image.resolved));
      }
      await createFromConfigMap("taken");
      await createFromConfigMap("early", { olm: {} });
      await world.run();
    });

    test("content is stored while catalogd still serves, and no ClusterCatalog is touched", async () => {
      await catalogs.until("live");
      await catalogs.until("early");
      expect((await offered("early", "TakeoverPending")).message).toContain('"catalogd-service" does not select');
      expect(ourWrites("clustercatalogs")).toEqual([]);
    });

    test("once the Service is ours, catalogd's URLs answer under its CA, and its statuses stay while it runs", async () => {
      await api.kubectl([...APPLY_ALL, OVERLAY]);
      await catalogs.until("early", (_, { OfferedToOLM }) => OfferedToOLM.message.includes("catalogd is running"));
      expect(await operatorController(world.service)(before.live)).toBe(packageLines("live"));
      expect(ourWrites("clustercatalogs")).toEqual([]);
    });

    test("once catalogd is gone, the status names the revision under the same ref, and the finalizer goes", async () => {
      await api.request("DELETE", `${PODS}/catalogd`);
      const live = await clusterCatalogs.until("live", "Succeeded", ({ status }) => /revisions/.test(status.urls.base));
      const { digest } = (await catalogs.get("live")).status.revision;
      expect(live.status.urls.base).toBe(`https://${CATALOGD_HOST}/catalogs/live/revisions/${digest}`);
      expect(live.status.resolvedSource).toEqual(before.live.status.resolvedSource);
      expect(live.conditions.Serving.lastTransitionTime).toBe(before.live.status.conditions[1].lastTransitionTime);
      expect(live.metadata.finalizers).toBeUndefined();
      expect(live.metadata.generation).toBe(1);
      expect(await contentOf(live)).toBe(packageLines("live"));
      await offered("early", "Offered");
      expect(await world.metrics()).toContain("catalog_unpacker_olm_takeover_complete 1");
    });

    test("a first pull that fails is Retrying and leaves catalogd's Serving, until the image can be had", async () => {
      const { status, conditions } = await clusterCatalogs.until("unreachable", "Retrying");
      expect(conditions.Progressing).toMatchObject({ status: "True", message: expect.stringContaining("unreachable") });
      const { status: old } = before.unreachable;
      expect(status).toEqual({ ...old, conditions: [conditions.Progressing, old.conditions[1]] });

      await world.push("unreachable", packageLines("found"));
      await catalogs.patch("unreachable", { metadata: { annotations: { [REFRESH]: "now" } } });
      expect(await contentOf(await clusterCatalogs.until("unreachable"))).toBe(packageLines("found"));
    });

    test("a name clash is Blocked, passes off no other content, and ends when the other Catalog goes", async () => {
      const { status, conditions } = await clusterCatalogs.until("taken", "Blocked");
      expect(conditions.Progressing).toMatchObject({ status: "False", message: expect.stringContaining("rename") });
      expect(conditions.Serving.status).toBe("False");
      expect(status.urls).toBeUndefined();
      expect((await catalogs.get("taken")).metadata.generation).toBe(1);

      await catalogs.remove("taken");
      expect(await contentOf(await clusterCatalogs.until("taken"))).toBe(packageLines("live"));
    });
  });

  describe("a ClusterCatalog", () => {
    const rulesBroken = canonicalLines(packageRecords("hub").slice(0, 2));
    let image;

    test("is served though it breaks the rules, with the label and every status field that catalogd gives", async () => {
      image = await world.push("hub", rulesBroken);
      const created = await clusterCatalogs.create(clusterCatalog("hub", { ref: image.ref, pollIntervalMinutes: 90 }));
      const hub = await clusterCatalogs.until("hub");
      const owned = await catalogs.get("hub");
      expect(owned.metadata.ownerReferences).toMatchObject([{ kind: "ClusterCatalog", uid: created.metadata.uid }]);
      expect(owned.spec).toMatchObject({ validation: "Lenient", readAccess: "Open" });
      expect(owned.spec.source.image).toEqual({ ref: image.ref, pollInterval: "90m" });
      expect(owned.status.revision.findings).toBeGreaterThan(0);

      expect(hub.metadata.labels).toEqual({ [NAME_LABEL]: "hub" });
      expect(hub.spec).toEqual(created.spec);
      expect(hub.status.conditions).toMatchObject([
        { type: "Progressing", status: "True", reason: "Succeeded", observedGeneration: 1 },
        { type: "Serving", status: "True", reason: "Available", observedGeneration: 1 },
      ]);
      expect(hub.status.resolvedSource).toEqual({ type: "Image", image: { ref: image.resolved } });
      expect(hub.status.lastUnpacked).toBe(`${owned.status.revision.publishedAt.slice(0, 19)}Z`);
      expect(await contentOf(hub)).toBe(rulesBroken);
    });

    test("can be searched as kubectl-operator does, through the Service and the Secret that it looks for", async () => {
      const { status } = await clusterCatalogs.get("hub");
      const [name, namespace] = new URL(status.urls.base).hostname.split(".");
      const read = async (path) => (await api.request("GET", path)).body;
      const { spec } = await read(`/api/v1/namespaces/${namespace}/services/${name}`);
      const { template } = (await read(`/apis/apps/v1/namespaces/${namespace}/statefulsets/catalog-unpacker`)).spec;
      expect(template.metadata.labels).toMatchObject(spec.selector);
      expect(spec.ports.find(({ port }) => port === 443).targetPort).toBe(8443);

      const { items } = await read(`/api/v1/namespaces/${namespace}/secrets`);
      const secret = items.find(({ metadata }) => metadata.name.startsWith("catalogd"));
      const forward = { ...world.service, ca: Buffer.from(secret.data["ca.crt"], "base64"), servername: "localhost" };
      expect(await download(`${status.urls.base}/api/v1/all`, forward)).toBe(rulesBroken);
    });

    test("gets a new ref when its tag moves, while a reader with the old status gets the old bytes", async () => {
      const old = await clusterCatalogs.get("hub");
      image = await world.push("hub", packageLines("hub"));
      await catalogs.patch("hub", { metadata: { annotations: { [REFRESH]: "now" } } });
      const hasMoved = ({ status }) => status.resolvedSource.image.ref === image.resolved;
      expect(await contentOf(await clusterCatalogs.until("hub", "Succeeded", hasMoved))).toBe(packageLines("hub"));
      expect(await operatorController(world.service)(old)).toBe(rulesBroken);
    });

    test.each([
      ["a missing image", "Retrying", () => `${world.registry.host}/hub:missing`],
      ["a ref that only OLM's CRD admits", "Blocked", () => "library/catalog:latest"],
    ])("goes on serving through %s, which is %s", async (_, reason, ref) => {
      await clusterCatalogs.patch("hub", { spec: { source: { image: { ref: ref() } } } });
      const hub = await clusterCatalogs.until("hub", reason);
      expect(hub.conditions.Serving.observedGeneration).toBe(1);
      expect(await operatorController(world.service)(hub)).toBe(packageLines("hub"));
    });

    test("has its label and its Catalog's spec put back", async () => {
      await clusterCatalogs.patch("hub", {
        metadata: { labels: { [NAME_LABEL]: "other", team: "a" } },
        spec: { source: { image: { ref: image.ref, pollIntervalMinutes: null } } },
      });
      expect((await clusterCatalogs.until("hub")).metadata.labels).toEqual({ [NAME_LABEL]: "hub", team: "a" });
      const { spec } = await catalogs.get("hub");
      expect(spec.source.image).toEqual({ ref: image.ref });
      await catalogs.patch("hub", { spec: { olm: {}, source: { image: { pollInterval: "1h" } } } });
      await expect.poll(async () => (await catalogs.get("hub")).spec, { timeout: 30_000 }).toEqual(spec);
    });

    test("loses its content while it is Unavailable, and gets it back", async () => {
      const { base } = (await clusterCatalogs.get("hub")).status.urls;
      await clusterCatalogs.patch("hub", { spec: { availabilityMode: "Unavailable" } });
      const { status, conditions } = await clusterCatalogs.until("hub");
      expect(Object.keys(status)).toEqual(["conditions"]);
      expect(conditions.Serving).toMatchObject({ status: "False", reason: "UserSpecifiedUnavailable" });
      await waitFor(() =>
        download(`${base}/api/v1/all`, world.service).then(
          () => false,
          (error) => /404/.test(error),
        ),
      );

      await clusterCatalogs.patch("hub", { spec: { availabilityMode: "Available" } });
      expect(await operatorController(world.service)(await clusterCatalogs.until("hub"))).toBe(packageLines("hub"));
    });

    test("is Unavailable while another's finalizer holds its deletion, and then takes its Catalog along", async () => {
      await clusterCatalogs.patch("hub", { metadata: { finalizers: ["example.com/hold"] } });
      await clusterCatalogs.remove("hub");
      await waitFor(async () => (await clusterCatalogs.get("hub")).status.conditions[1].reason === "Unavailable");
      await clusterCatalogs.patch("hub", { metadata: { finalizers: null } });
      await gone(`${CATALOGS}/hub`);
    });

    test("says so when its Catalog is refused, and has no Serving before it was ever served", async () => {
      const { apiVersion, kind, spec } = await catalogs.get("live");
      const allow = await refuseToCreate(CATALOGS, { apiVersion, kind, spec, metadata: { name: "probe" } });
      await clusterCatalogs.create(clusterCatalog("refused", { ref: image.resolved }));
      const { status } = await clusterCatalogs.until("refused", "Retrying");
      expect(status).toMatchObject({ conditions: [{ message: expect.stringContaining("unanswered.example.com") }] });
      await allow();
      await clusterCatalogs.until("refused");
    });
  });

  describe("a Catalog with spec.olm", () => {
    const mirrored = async (name) => {
      const ref = (await catalogs.until(name)).revision.image;
      return clusterCatalogs.until(name, "Succeeded", ({ status }) => status.resolvedSource.image.ref === ref);
    };

    test("cannot have RBAC reads", async () => {
      await expect(createFromConfigMap("both", { olm: {}, readAccess: "RBAC" })).rejects.toThrow("OLM sends no token");
    });

    test("reaches operator-controller only once it serves", async () => {
      await createFromConfigMap("own", { olm: { priority: -5 }, publish: { policy: "Manual" } });
      const { proposed } = await catalogs.until("own", (status) => status.proposed);
      expect((await offered("own", "NotServing")).status).toBe("False");
      expect(await world.exists(`${CLUSTER_CATALOGS}/own`)).toBe(false);

      await catalogs.patch("own", { spec: { publish: { approvedDigest: proposed.digest } } });
      const mirror = await mirrored("own");
      const source = {
        type: "Image",
        image: { ref: expect.stringMatching(/^catalog-unpacker.olmv1-system.svc\/catalogs\/own@sha256:/) },
      };
      expect(mirror.spec).toEqual({ source, priority: -5, availabilityMode: "Available" });
      expect(mirror.metadata).toMatchObject({
        labels: { [NAME_LABEL]: "own" },
        ownerReferences: [{ kind: "Catalog" }],
      });
      expect(await contentOf(mirror)).toBe(packageLines("own"));
      expect((await offered("own", "Offered")).status).toBe("True");
    });

    test("passes on a new revision when it is published, and not while it is held", async () => {
      await putLines("own", packageLines("own", ["1.0.0", "1.1.0"]));
      await catalogs.until("own", (status) => status.proposed);
      expect(await operatorController(world.service)(await mirrored("own"))).toBe(packageLines("own"));
      await catalogs.patch("own", { spec: { publish: { policy: "Automatic" } } });
      expect(await contentOf(await mirrored("own"))).toBe(packageLines("own", ["1.0.0", "1.1.0"]));
    });

    test("has its mirror put back after an edit or a deletion, and its own spec is never written", async () => {
      const { spec } = await clusterCatalogs.get("own");
      await clusterCatalogs.patch("own", { spec: { priority: 9, availabilityMode: "Unavailable" } });
      expect((await mirrored("own")).spec).toEqual(spec);
      await clusterCatalogs.remove("own");
      expect((await mirrored("own")).spec).toEqual(spec);
      expect(ourWrites("catalogs").filter(({ name, subresource }) => name === "own" && !subresource)).toEqual([]);
    });

    test("takes its mirror along when spec.olm goes, and reports a name clash until that ends", async () => {
      await catalogs.patch("own", { spec: { olm: null } });
      await gone(`${CLUSTER_CATALOGS}/own`);
      await catalogs.until("own", (_, { OfferedToOLM }) => !OfferedToOLM);

      await clusterCatalogs.create(clusterCatalog("own", { ref: `${world.registry.host}/hub:v1` }));
      await catalogs.patch("own", { spec: { olm: {} } });
      await offered("own", "NameClash");
      expect((await clusterCatalogs.until("own", "Blocked")).metadata.generation).toBe(1);
      await clusterCatalogs.remove("own");
      expect((await mirrored("own")).spec.priority).toBe(0);
    });

    test("says so when its mirror is refused, and takes the mirror along when it is deleted", async () => {
      const allow = await refuseToCreate(CLUSTER_CATALOGS, clusterCatalog("probe", { ref: "a.example/b:c" }));
      await createFromConfigMap("barred", { olm: {} });
      expect((await offered("barred", "Refused")).message).toContain("unanswered.example.com");
      await allow();
      await offered("barred", "Offered");
      await catalogs.remove("barred");
      await gone(`${CLUSTER_CATALOGS}/barred`);
    });
  });

  describe("a ClusterCatalog that an admin wants guarded", () => {
    const served = async () => operatorController(world.service)(await clusterCatalogs.get("guarded"));
    const askFor = (owner) => clusterCatalogs.patch("guarded", { metadata: { annotations: { [OWNER]: owner } } });
    let image;

    test("holds an update under a policy that is set on its Catalog", async () => {
      image = await world.push("guarded", packageLines("kept"));
      await clusterCatalogs.create(clusterCatalog("guarded", { ref: image.resolved }, { priority: 3 }));
      await clusterCatalogs.until("guarded");
      await catalogs.patch("guarded", { spec: { publish: { policy: "Guarded" } } });
      const { resolved } = await world.push("guarded", packageLines("other"));
      await clusterCatalogs.patch("guarded", { spec: { source: { image: { ref: resolved } } } });
      const { conditions } = await clusterCatalogs.until("guarded", "Blocked");
      expect(conditions.Progressing.message).toMatch(/policy is Guarded.*kubectl edit catalog guarded/);
      expect(await served()).toBe(packageLines("kept"));
    });

    test("is put under its Catalog and handed back, and serves all the while", async () => {
      const { uid } = (await clusterCatalogs.get("guarded")).metadata;
      await askFor("Catalog");
      await offered("guarded", "Offered");
      expect((await catalogs.get("guarded")).spec.olm).toEqual({ priority: 3 });
      expect(await served()).toBe(packageLines("kept"));

      await askFor("ClusterCatalog");
      await waitFor(async () => !(await clusterCatalogs.get("guarded")).metadata.ownerReferences);
      expect(await served()).toBe(packageLines("kept"));
      await clusterCatalogs.patch("guarded", { spec: { source: { image: { ref: image.resolved } } } });
      const back = await clusterCatalogs.until("guarded");
      expect([back.metadata.uid, back.status.resolvedSource.image.ref]).toEqual([uid, image.resolved]);
      expect((await catalogs.get("guarded")).metadata.ownerReferences).toMatchObject([{ uid }]);
      expect(await served()).toBe(packageLines("kept"));
    });
  });

  describe("the install", () => {
    test("writes nothing after a restart, and offers no Catalog that an RBAC default protects", async () => {
      await catalogs.patch("own", { spec: { readAccess: "Open" } });
      await offered("own", "Offered");
      const others = () =>
        [...ourWrites("catalogs"), ...ourWrites("clustercatalogs")].filter(({ name }) => name !== "early");
      await world.halt();
      const settled = others();
      await world.run((flags) => [...flags, "--default-read-access=RBAC"]);

      expect((await offered("early", "ReadsProtected")).message).toContain("set spec.readAccess to Open");
      expect(await world.exists(`${CLUSTER_CATALOGS}/early`)).toBe(true);
      expect(await operatorController(world.service)(await clusterCatalogs.get("live"))).toBe(packageLines("live"));
      expect(others()).toEqual(settled);
    });

    test("steps back when catalogd returns: mirrors stay, and its statuses and finalizer are left alone", async () => {
      await api.request("POST", PODS, catalogdPod());
      await offered("own", "TakeoverUndone");
      expect(await world.metrics()).toContain("catalog_unpacker_olm_takeover_complete 0");
      await putLines("own", packageLines("own", ["2.0.0"]));
      const { revision } = await catalogs.until("own", (status) => status.revision.bundles === 1);
      await waitFor(async () => (await clusterCatalogs.get("own")).spec.source.image.ref === revision.image);
      await clusterCatalogs.patch("live", { metadata: catalogdMetadata("live") });
      const status = catalogdStatus("live", (await clusterCatalogs.get("live")).status.resolvedSource.image.ref);
      await api.request("PATCH", `${CLUSTER_CATALOGS}/live/status`, { status });
      const returned = await clusterCatalogs.patch("live", { spec: { source: { image: { pollIntervalMinutes: 5 } } } });
      await waitFor(async () => (await catalogs.get("live")).spec.source.image.pollInterval === "5m");
      await catalogs.until("live");
      expect(await clusterCatalogs.get("live")).toEqual(returned);
    });

    test("gives catalogd its Service back when a plain apply has merged the two selectors", async () => {
      const path = `/api/v1/namespaces/${OLM_NAMESPACE}/services/catalogd-service`;
      const selector = { "app.kubernetes.io/name": "catalogd" };
      await api.request("PATCH", path, { spec: { selector } });
      await expect
        .poll(async () => (await api.request("GET", path)).body.spec.selector, { timeout: 30_000 })
        .toEqual(selector);
    });

    test("without --olm, tells a Catalog with spec.olm what is missing", async () => {
      await world.run((flags) => flags.filter((flag) => flag !== "--olm"));
      expect((await offered("own", "AdapterDisabled")).message).toContain("olm-v1 overlay");
    });

    test.each(["reader", "admin"])(
      "lets a %s reach catalogd's Service through the API server's proxy",
      async (user) => {
        await api.kubectl([
          "create",
          "clusterrolebinding",
          user,
          `--clusterrole=catalog-unpacker-${user}`,
          `--user=${user}`,
        ]);
        const proxy = ["services/https:catalogd-service:443", "--subresource=proxy", `--namespace=${OLM_NAMESPACE}`];
        expect(await waitFor(() => api.kubectl(["auth", "can-i", "get", ...proxy, `--as=${user}`]))).toBe("yes\n");
      },
    );

    test("combines with ha, network-policy and commonLabels, all in OLM's namespace", async () => {
      const directory = temporaryDirectory();
      const from = (path) => relative(directory, join(OVERLAY, "../..", path));
      const components = ["ha", "network-policy", "olm-v1"].map((name) => from(`components/${name}`));
      const kustomization = { resources: [from("base")], components };
      writeFileSync(join(directory, "kustomization.yaml"), JSON.stringify(kustomization));
      await api.kubectl([...APPLY_ALL, directory, "--dry-run=server"]);
      const labels = [{ pairs: { team: "platform" }, includeSelectors: true }];
      writeFileSync(join(directory, "kustomization.yaml"), JSON.stringify({ ...kustomization, labels }));
      const rendered = await api.kubectl(["kustomize", directory]);
      const policies = yaml.loadAll(rendered).filter(({ kind }) => kind === "NetworkPolicy");
      expect(policies.map(({ spec }) => Object.keys(spec.podSelector))).toEqual([
        ["matchExpressions"],
        ["matchExpressions"],
      ]);
      const kinds = yaml.loadAll(rendered).map(({ kind }) => kind);
      expect(kinds).toEqual(expect.arrayContaining(["PodDisruptionBudget", "NetworkPolicy"]));
      expect(rendered).not.toContain("catalog-system");
    });

    test("can be deleted without OLM's namespace, Service or ClusterCatalogs", async () => {
      await api.kubectl(["delete", "-k", OVERLAY, BUT_SERVICE]);
      await gone(CATALOGS);
      const namespace = `/api/v1/namespaces/${OLM_NAMESPACE}`;
      expect((await api.request("GET", namespace)).body.status.phase).toBe("Active");
      expect(await world.exists(`${namespace}/services/catalogd-service`)).toBe(true);
      expect(await world.exists(`${CLUSTER_CATALOGS}/live`)).toBe(true);
    });
  });
});
