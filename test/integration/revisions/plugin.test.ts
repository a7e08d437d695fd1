import { writeFileSync } from "node:fs";
import { join } from "node:path";
import yaml from "js-yaml";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { API_SERVER_TOOLS, startApiServer } from "../../support/api-server.ts";
import { temporaryDirectory } from "../../support/catalogs.ts";
import { catalogsOn, installManifests, startController } from "../../support/controller.ts";
import { brokenPackage, recordsOf, revisionOf, runPlugin, short, startDownload } from "../../support/plugin.ts";
import { hasTools } from "../../support/tools.ts";

const V1 = recordsOf({ a: ["1.0.0"], b: ["1.0.0"] });
const V2 = recordsOf({ a: ["1.0.0", "1.1.0"] });
const [D1, D2] = [V1, V2].map(revisionOf);

const success = (...texts) => ({ code: 0, stdout: expect.stringMatching(new RegExp(texts.join(".*"), "s")) });
const failure = (text, code = 1) => ({ code, stdout: "", stderr: expect.stringContaining(text) });

// The API server proxies to no loopback address, so content is read with --server here, and by proxy in test/e2e.
describe.skipIf(!hasTools(...API_SERVER_TOOLS))("kubectl catalog, with the shipped admin role", () => {
  let api;
  let controller;
  let catalogs;
  let kubeconfig;
  const run = (...args) => runPlugin(args, kubeconfig);

  beforeAll(async () => {
    api = await startApiServer();
    await installManifests(api);
    catalogs = catalogsOn(api);
    controller = await startController(api);
    await api.request("POST", "/api/v1/namespaces/default/serviceaccounts", { metadata: { name: "person" } });
    await api.request("POST", "/api/v1/namespaces/default/serviceaccounts", { metadata: { name: "stranger" } });
    const role = ["--clusterrole=catalog-unpacker-admin", "--serviceaccount=default:person"];
    await api.kubectl(["create", "clusterrolebinding", "person", ...role]);
    kubeconfig = api.kubeconfigFor(await api.tokenFor("default", "person"));
  });

  afterAll(async () => {
    await controller?.stop();
    await api?.stop();
  });

  async function create({ onTestFinished }, name, spec) {
    const download = await startDownload(onTestFinished);
    download.offer(V1);
    await catalogs.create(name, { source: download.source(), ...spec });
    await catalogs.until(name, (_, { Unpacked }) => Unpacked.status === "True");
    return download;
  }

  test.concurrent("approve publishes the held revision, and refuses what cannot work", async (context) => {
    const download = await create(context, "manual", { publish: { policy: "Manual" } });
    const { stdout } = await run("approve", "manual", "--dry-run");
    expect(yaml.load(stdout)).toEqual({ spec: { publish: { approvedDigest: D1 } } });
    expect((await catalogs.get("manual")).metadata.generation).toBe(1);

    expect(await run("approve", "manual", short(D1))).toMatchObject(success(`Serving: +${D1}`));
    expect((await catalogs.get("manual")).status.revision.digest).toBe(D1);
    expect(await run("approve", "manual")).toMatchObject(failure("nothing to approve"));

    download.offer([...V1, ...brokenPackage("c")]);
    expect(await run("refresh", "manual")).toMatchObject(failure("has 1 finding"));
    expect(await run("approve", "manual")).toMatchObject(failure("can be neither approved nor pinned"));
    expect((await catalogs.get("manual")).spec.publish.approvedDigest).toBe(D1);
  });

  test.concurrent("rollback pins the revision before with the source down, until unpin", async (context) => {
    const download = await create(context, "back");
    download.offer(V2);
    expect(await run("refresh", "back")).toMatchObject(success(D2, "Changes: +packages: 1 removed"));
    download.offer();
    expect(await run("refresh", "back")).toMatchObject(failure("503"));

    expect(await run("rollback", "back")).toMatchObject(success(`Serving: +${D1}`, "Pinned:", `Proposed:.*${D2}`));
    expect(await run("history", "back")).toMatchObject(success(`${short(D2)} +proposed`, `${short(D1)} +pinned`));
    expect(await run("approve", "back")).toMatchObject(failure('"kubectl catalog unpin back"'));
    const { status } = JSON.parse((await run("unpin", "back", "-o", "json")).stdout);
    expect(status.revision.digest).toBe(D2);
  });

  test.concurrent("the lines of a rollback's dry run bring up that revision in a new Catalog", async (context) => {
    const download = await create(context, "git-ops");
    download.offer(V2);
    await run("refresh", "git-ops");
    const { spec } = yaml.load((await run("rollback", "git-ops", "--dry-run")).stdout);
    expect(spec).toEqual({ source: download.source({ sha256: expect.any(String) }), publish: { pinnedDigest: D1 } });

    download.offer(V1);
    await catalogs.create("rebuilt", spec);
    expect((await catalogs.until("rebuilt")).revision.digest).toBe(D1);
  });

  test.concurrent("a protected catalog is read with a service account's token, and not without", async (context) => {
    await create(context, "private", { readAccess: "RBAC" });
    const caFile = join(temporaryDirectory(), "ca.crt");
    writeFileSync(caFile, (await catalogs.get("private")).status.caBundle);
    const show = (...flags) =>
      runPlugin(["show", "private", "a", "--server", controller.url, "--ca-file", caFile, ...flags], api.kubeconfig);
    expect(await show()).toMatchObject(failure("is protected; pass --service-account"));
    expect(await show("--service-account=default/stranger")).toMatchObject(failure("needs the right to get"));
    expect(await show("--service-account=absent")).toMatchObject(failure("service account default/absent"));
    expect(await show("--service-account=person")).toMatchObject(success("stable +1.0.0"));
  });

  test.concurrent("an unknown catalog and an unknown context are named", async () => {
    expect(await run("refresh", "absent")).toMatchObject(failure('there is no catalog "absent"'));
    expect(await run("list", "--context=absent")).toMatchObject(failure('no context "absent"', 2));
  });

  test("with the controller down, list still works and an edit says that it has had no effect", async () => {
    await controller.stop();
    await catalogs.create("idle", { source: { type: "configMaps", configMaps: [{ name: "idle" }] } });
    const listed = await runPlugin(["list", "--kubeconfig", kubeconfig, "--context=test"]);
    expect(listed).toMatchObject(success("NAME +READY", "\nidle +- "));
    expect(await run("refresh", "idle", "--timeout=1s")).toMatchObject(failure("after 1s: the controller has not"));
  });
});
