import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { writeKustomization } from "../../scripts/cluster/kustomization.js";
import { bundleFiles, crdObject, packageIn } from "../support/bundles.ts";
import { canonicalLines, generateCatalog, packageRecords, temporaryDirectory } from "../support/catalogs.ts";
import { createCertificate } from "../support/certificate.ts";
import {
  apply,
  catalog,
  dumpClusterOnFailure,
  get,
  kubectl,
  NODE_IP,
  pullSecret,
  runInPod,
  waitForCondition,
  waitForRollout,
} from "../support/cluster.ts";
import { startGate } from "../support/gate.ts";
import { BEFORE, HARMFUL, OTHER } from "../support/harms.ts";
import {
  APPLY_ALL,
  APPLY_BUT_SERVICE,
  CATALOGD_NAMES,
  catalogdMetadata,
  catalogdPod,
  catalogdStatus,
  clusterCatalog,
  clusterExtension,
  OLM_NAMESPACE,
  olmObjects,
} from "../support/olm.ts";
import { CLUSTER_CATALOG_CRD } from "../support/olm-crd.ts";
import { revisionOf, runPlugin } from "../support/plugin.ts";
import { startRegistry } from "../support/registry.ts";
import { waitFor } from "../support/wait.ts";

const NAME = "olm-takeover";
const CRDS = [
  CLUSTER_CATALOG_CRD.metadata.name,
  "clusterextensions.olm.operatorframework.io",
  "certificates.cert-manager.io",
].map((name) => `crd/${name}`);

// The node's proxy may learn of the Service's new pods a moment after this one starts.
const READER = `
  import { createHash } from "node:crypto";
  import { once } from "node:events";
  import { get } from "node:https";
  import { buffer } from "node:stream/consumers";

  async function hashOf(base) {
    const [response] = await once(get(base + "/api/v1/all", { ca: input.ca }), "response");
    return createHash("sha256").update(await buffer(response)).digest("hex");
  }
  const again = (base) => (error) => {
    if (error.code !== "ECONNREFUSED") throw error;
    return hashOf(base).catch(again(base));
  };
  console.log(JSON.stringify(await Promise.all(input.bases.map((base) => hashOf(base).catch(again(base))))));
`;

const inOlm = (args, input) => kubectl([...args, `--namespace=${OLM_NAMESPACE}`], { input });
const create = (object) => inOlm(["create", "-f", "-"], object);

function kustomization(resource, extra) {
  const directory = temporaryDirectory();
  writeKustomization(directory, resource, extra);
  return directory;
}

dumpClusterOnFailure();

afterAll(async () => {
  const release = ["patch", "clustercatalog", NAME, "--type=merge", '--patch={"metadata":{"finalizers":null}}'];
  // Only a takeover that failed midway leaves the finalizer, and one that failed early leaves no object.
  await kubectl(release).catch(() => undefined);
  await inOlm(["delete", "statefulsets", "--all", "--cascade=foreground"]);
  await kubectl(["delete", `catalog/${NAME}`, "catalog/main", "catalog/other", ...CRDS, "--ignore-not-found"]);
  await kubectl(["apply", "-k", kustomization("deploy")]);
  await Promise.all([kubectl(["delete", "namespace", OLM_NAMESPACE, "--ignore-not-found"]), waitForRollout()]);
});

test("after a takeover, a pod that trusts only the old CA reads the old and the new URL through catalogd-service", async () => {
  const [certificate, tls] = [await createCertificate(CATALOGD_NAMES), await createCertificate([NODE_IP])];
  const registry = await startRegistry({ address: NODE_IP, tls });
  onTestFinished(() => registry.stop());
  const directory = temporaryDirectory();
  const { sha256 } = generateCatalog(directory);
  const resolved = `${registry.host}/hub@${await registry.push("hub:v1", { directory })}`;
  const old = catalogdStatus(NAME, resolved);

  await kubectl(["scale", "statefulset/catalog-unpacker", "--replicas=0"]);
  await create(olmObjects(certificate));
  await create(catalogdPod());
  await create({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "registry-ca" }, data: { "ca.crt": tls.ca } });
  await waitFor(() => kubectl(["get", "clustercatalogs,clusterextensions,certificates", "--output=json"]));
  await create(clusterCatalog(NAME, { ref: `${registry.host}/hub:v1` }, { metadata: catalogdMetadata(NAME) }));
  const patchStatus = ["patch", "clustercatalog", NAME, "--subresource=status", "--type=merge"];
  await kubectl([...patchStatus, `--patch=${JSON.stringify({ status: old })}`]);

  const flag = { op: "add", path: "/spec/template/spec/containers/0/args/-", value: "--ca-config-map=registry-ca" };
  const patches = [{ target: { kind: "StatefulSet" }, patch: JSON.stringify([flag]) }];
  const overlay = kustomization("deploy/overlays/olm-v1", { patches });
  await inOlm([...APPLY_BUT_SERVICE, overlay]);
  await waitFor(() => get("catalog", NAME), { timeout: 120_000, interval: 250 });
  await kubectl(["wait", "--for=condition=Ready", `catalog/${NAME}`, "--timeout=120s"]);
  expect((await get("clustercatalog", NAME)).status).toEqual(old);

  await inOlm([...APPLY_ALL, overlay]);
  await inOlm(["delete", "pod/catalogd"]);
  const { metadata, status } = await waitFor(async () => {
    const found = await get("clustercatalog", NAME);
    return found.status.urls.base !== old.urls.base && found;
  });
  expect(metadata.finalizers).toBeUndefined();
  expect(status.resolvedSource.image.ref).toBe(resolved);
  const input = { ca: certificate.ca, bases: [old.urls.base, status.urls.base] };
  expect(JSON.parse(await runInPod(READER, { input }))).toEqual([sha256, sha256]);
});

describe("the impact of an update, with the takeover in place", () => {
  const UPGRADED = packageRecords("a", ["1.2.0", "1.3.0", "1.3.1"]);
  const plugin = (...args) => runPlugin(args, process.env.KUBECONFIG);
  const myA = (installed) => clusterExtension("my-a", "a", { version: "1.3.x", installed });

  /** Gives the Catalog's status once these records are served or held. */
  async function offer(name, records) {
    const data = { "c.json": canonicalLines(records) };
    await apply({ apiVersion: "v1", kind: "ConfigMap", metadata: { name, namespace: OLM_NAMESPACE }, data });
    return waitFor(async () => {
      const { status } = await get("catalog", name);
      return (status.proposed ?? status.revision).digest === revisionOf(records) && status;
    });
  }

  beforeAll(async () => {
    for (const [name, records] of Object.entries({ main: BEFORE, other: OTHER })) {
      const source = { type: "configMaps", configMaps: [{ name }] };
      await apply(catalog(name, { source, olm: {}, publish: { policy: "Guarded" } }));
      await offer(name, records);
      await waitForCondition(name, "OfferedToOLM");
    }
    await apply(myA("1.3.0"), clusterExtension("my-b", "b", { installed: "1.0.0" }));
  });

  test.each(HARMFUL)("one that %s is held", async (_, records, { name, harms }) => {
    const { revision, proposed } = await offer("main", records);
    expect([revision.digest, proposed.impact]).toEqual([
      revisionOf(BEFORE),
      { verdict: "Harmful", affected: 1, harmed: 1, harms, names: [name], catalogOnly: true },
    ]);
  });

  test("a Job looks into private bundles, which a reviewer with no login sees against the live CRD", async () => {
    const registry = await startRegistry({ address: NODE_IP, password: "open sesame" });
    const crd = crdObject("kites");
    onTestFinished(async () => {
      await kubectl([
        "delete",
        "catalog/private",
        "clusterextension/my-kite",
        `crd/${crd.metadata.name}`,
        "--ignore-not-found",
      ]);
      await registry.stop();
    });
    async function publish(versions) {
      const records = canonicalLines(packageIn(`${registry.host}/kite`, "kite", versions));
      const ref = `${registry.host}/catalog@${await registry.push("catalog:v1", { layers: [{ "configs/c.json": records }] })}`;
      const source = { type: "image", image: { ref, plainHTTP: true, pullSecret: "bundles" } };
      await apply(catalog("private", { source, olm: {}, publish: { inspectBundles: true } }));
    }
    await registry.push("kite:1.0.0", { layers: [bundleFiles("kite", "1.0.0")] });
    await registry.push("kite:1.1.0", { layers: [bundleFiles("kite", "1.1.0", { crds: [] })] });
    const secret = pullSecret("bundles", registry.dockerConfig);
    await apply(crd, { ...secret, metadata: { name: "bundles", namespace: OLM_NAMESPACE } });
    await publish(["1.0.0"]);
    await waitForCondition("private", "OfferedToOLM");
    await apply(clusterExtension("my-kite", "kite", { installed: "1.0.0" }));
    await apply({ apiVersion: "example.test/v1", kind: "Kite", metadata: { name: "one", namespace: OLM_NAMESPACE } });

    await publish(["1.0.0", "1.1.0"]);
    const isHarmful = async () => (await get("catalog", "private")).status.proposed.impact.verdict === "Harmful";
    await waitFor(isHarmful, { timeout: 120_000, interval: 250 });
    const { stdout } = await runPlugin(["diff", "--catalog=private"], process.env.KUBECONFIG, { pullsBundles: true });
    expect(stdout).toMatch(/CrdDeleted.*with it the 1 resource of that kind/s);
  });

  test("diff says which extension upgrades and which breaks", async () => {
    await offer("main", [...UPGRADED, ...OTHER]);
    const { stdout } = await plugin("diff", "--catalog", "main");
    expect(stdout).toMatch(/^Impact: it affects 2 of 2 extensions, and harms 1\./);
    expect(stdout).toMatch(
      /^my-b +1\.0\.0 +UpToDate +Ambiguous +Unresolvable\nmy-a +1\.3\.0 +UpToDate +Upgrades to 1\.3\.1/m,
    );
  });

  test("promote shows this cluster's impact of a revision that only the other Catalog keeps", async () => {
    const gate = await startGate();
    onTestFinished(async () => (gate.stop(), await kubectl(["delete", "catalog/staging", "--ignore-not-found"])));
    const { source, digest } = await gate.push("staging", "unrelated");
    await apply(catalog("staging", { source, olm: {} }));
    await waitForCondition("staging", "RolledOut");
    const context = (await kubectl(["config", "current-context"])).trim();
    const { stdout, stderr } = await plugin(
      "promote",
      "main",
      `--from-context=${context}`,
      "--from-catalog=staging",
      "--dry-run",
    );
    expect([stderr, stdout]).toEqual([
      expect.stringMatching(/my-a .*Unresolvable/),
      expect.stringContaining(`approvedDigest: ${digest}`),
    ]);
  });

  test("a rollback after an upgrade names the extension that it strands", async () => {
    expect((await offer("main", UPGRADED)).proposed).toBeUndefined();
    await apply(myA("1.3.1"));
    expect(await plugin("rollback", "main")).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('warning: this harms 1 extension: "my-a"'),
      stdout: expect.stringMatching(`my-a +1.3.1 +UpToDate +NoBundle +Unresolvable[^]*Serving: +${revisionOf(BEFORE)}`),
    });
    expect((await plugin("plan")).stdout).toMatch(/^my-a +a +1\.3\.1 +NoBundle/m);
  });

  test("unpin runs the policy, and shows no upgrade for a revision that will stay held", async () => {
    await kubectl(["patch", "catalog", "main", "--type=merge", '--patch={"spec":{"publish":{"policy":"Manual"}}}']);
    const { code, stdout, stderr } = await plugin("unpin", "main");
    expect([code, stderr]).toEqual([
      0,
      expect.stringMatching(/^What is served does not change: .* the policy is Manual/),
    ]);
    expect(stdout).toMatch(new RegExp(`^Catalog: +main\nServing: +${revisionOf(BEFORE)}`));
  });
});
