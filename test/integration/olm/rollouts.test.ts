// Staging and production as two API servers, each with its controller. Production has the approvers component.
import { delimiter } from "node:path";
import { readFileSync, writeFileSync } from "node:fs";
import yaml from "js-yaml";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { API_SERVER_TOOLS } from "../../support/api-server.ts";
import { CATALOGS } from "../../support/controller.ts";
import { clusterExtension } from "../../support/olm.ts";
import { recordsOf, revisionOf, runPlugin, startDownload } from "../../support/plugin.ts";
import { hasTools } from "../../support/tools.ts";
import { waitFor } from "../../support/wait.ts";
import { EXTENSIONS, startBesideCatalogd } from "./beside-catalogd.ts";

const [V1, V2, V3] = [1, 2, 3].map((count) => recordsOf({ a: ["1.0.0", "1.1.0", "1.2.0"].slice(0, count) }));
const APPROVER = "system:serviceaccount:default:approver";

describe.skipIf(!hasTools(...API_SERVER_TOOLS))("from staging to production", () => {
  let staging, production, both, token;

  beforeAll(async () => {
    [staging, production] = await Promise.all([startBesideCatalogd(), startBesideCatalogd("approvers")]);
    const renamed = staging.api.kubeconfigFor(staging.api.token);
    writeFileSync(renamed, readFileSync(renamed, "utf8").replaceAll('"test"', '"staging"'));
    both = [production.api.kubeconfig, renamed].join(delimiter);
    await production.api.kubectl(["create", "serviceaccount", "approver"]);
    await production.api.kubectl([
      "create",
      "clusterrolebinding",
      "a",
      "--clusterrole=catalog-unpacker-approver",
      `--user=${APPROVER}`,
    ]);
    token = await production.api.tokenFor("default", "approver");
  }, 240_000);
  afterAll(() => Promise.all([staging?.stop(), production?.stop()]));

  async function servedByOlm(world, name, records) {
    const { revision } = await world.catalogs.until(name, (status) => status.revision?.digest === revisionOf(records));
    await waitFor(async () => (await world.clusterCatalogs.get(name)).spec.source.image.ref === revision.image);
    await world.setStatus(name);
  }

  const refresh = (world, name) =>
    world.catalogs.patch(name, {
      metadata: { annotations: { "catalogd.operatorframework.io/refresh": String(Math.random()) } },
    });

  test("rollout shows a stuck extension until it arrives, and then promote sets the exact source", async ({
    onTestFinished,
  }) => {
    const [theirs, ours] = [await startDownload(onTestFinished), await startDownload(onTestFinished)];
    for (const [world, download] of [
      [staging, theirs],
      [production, ours],
    ]) {
      download.offer(V1);
      await world.catalogs.create("team", { source: download.source({ pollInterval: "1h" }), olm: {} });
      await servedByOlm(world, "team", V1);
    }
    await staging.catalogs.until("team", (_, { RolledOut }) => RolledOut.status === "True");
    await staging.api.request("POST", EXTENSIONS, clusterExtension("mine", "a", { installed: "1.0.0" }));
    theirs.offer(V2);
    await refresh(staging, "team");
    await servedByOlm(staging, "team", V2);
    const conditions = [
      { type: "Progressing", status: "True", reason: "Retrying", message: "the preflight has failed\ntwice" },
    ];
    await staging.api.request("PATCH", `${EXTENSIONS}/mine`, { status: { conditions } });
    await staging.catalogs.until("team", (_, { RolledOut }) => RolledOut.reason === "Stuck");
    const onStaging = (...args) => runPlugin([...args, "--context=staging"], both);
    expect(await onStaging("rollout", "team", "--timeout=1s")).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/mine +1\.0\.0 +1\.1\.0 +1\.0\.0 +Stuck\n\nmine: the preflight has failed; twice/),
    });
    expect((await onStaging("plan")).stdout).toContain("mine: OLM says now: the preflight has failed");
    const promote = (...flags) => runPlugin(["promote", "team", "--from-context=staging", ...flags], both);
    expect((await promote("--dry-run")).stdout).toContain(revisionOf(V1));

    const waiting = onStaging("rollout", "team");
    const { status } = clusterExtension("mine", "a", { installed: "1.1.0" });
    await staging.api.request("PATCH", `${EXTENSIONS}/mine`, { status: { ...status, conditions: null } });
    expect(await waiting).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/mine +1\.0\.0 +1\.1\.0 +1\.1\.0 +Arrived/),
    });

    const source = theirs.source({ sha256: expect.any(String) });
    expect(yaml.load((await promote("--dry-run")).stdout).spec).toMatchObject({
      source,
      publish: { approvedDigest: revisionOf(V2) },
    });
    const promoting = promote("--reason=a week on staging");
    await servedByOlm(production, "team", V2);
    expect((await promoting).code).toBe(0);
    const { spec, status: after } = await production.catalogs.get("team");
    expect(spec.source).toEqual(source);
    expect(after.revision.publication).toMatchObject({
      how: "Promotion",
      promotedFrom: "staging",
      comment: "a week on staging",
    });
  });

  test("an approver approves under their own name, and can change nothing else", async ({ onTestFinished }) => {
    const { api, catalogs } = production;
    const download = await startDownload(onTestFinished);
    const windows = [{ schedule: "0 0 29 2 *", duration: "1s" }];
    await catalogs.create("signed", {
      source: download.source(),
      publish: { policy: "Manual", approvedDigest: download.offer(V1), windows },
    });
    await catalogs.until("signed");
    for (const records of [V2, V3]) {
      download.offer(records);
      await refresh(production, "signed");
      await catalogs.until("signed", ({ proposed }) => proposed?.digest === revisionOf(records));
    }
    const digest = revisionOf(V2);
    const patch = async (body) => (await api.request("PATCH", `${CATALOGS}/signed`, body, { token })).body.message;
    for (const [body, refusal] of [
      [{ spec: { publish: { policy: "Automatic" } } }, "may only approve"],
      [{ spec: { publish: { windows: null } } }, "may only approve"],
      [{ spec: { suspend: true } }, "may only approve"],
      [{ spec: { source: { http: { url: "http://127.0.0.1:1/other" } } } }, "may only approve"],
      [{ metadata: { labels: { tier: "other" } } }, "may only approve"],
      [{ spec: { publish: { approvedDigest: digest } } }, "must record the decision"],
      [
        { spec: { publish: { approvedDigest: digest, decision: { digest, action: "Approve", user: "other" } } } },
        "your own name",
      ],
    ]) {
      expect(await patch(body), JSON.stringify(body)).toContain(refusal);
    }

    const run = (...args) => runPlugin(args, api.kubeconfigFor(token));
    expect(await run("approve", "signed", digest)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("waits for the window"),
    });
    expect((await run("approve", "signed", digest, "--now", "--reason=urgent")).code).toBe(0);
    expect((await run("history", "signed")).stdout).toContain(`approved by ${APPROVER}: "urgent"`);
    expect(
      await (await production.controller.read("/catalogs/signed", { ca: production.certificate.ca })).text(),
    ).not.toMatch(/approver|urgent/);
    for (const command of ["rollback", "unpin"]) expect(await run(command, "signed")).toMatchObject({ code: 0 });
  });

  test("an edit from git is recorded by its field manager, and a name that nothing checks as claimed", async ({
    onTestFinished,
  }) => {
    const { api, catalogs } = staging;
    const download = await startDownload(onTestFinished);
    const approvedDigest = download.offer(V1);
    await catalogs.create("synced", { source: download.source(), publish: { policy: "Manual" } });
    await api.request("PATCH", `${CATALOGS}/synced?fieldManager=kustomize-controller`, {
      spec: { publish: { approvedDigest } },
    });
    expect((await catalogs.until("synced")).revision.publication).toEqual({
      how: "Approval",
      manager: "kustomize-controller",
    });
    download.offer(V2);
    for (const command of ["refresh", "approve"]) await runPlugin([command, "synced"], api.kubeconfig);
    expect((await runPlugin(["history", "synced"], api.kubeconfig)).stdout).toMatch(/approved by \S+ \(as claimed\)/);
    expect(await api.kubectl(["get", "catalogs"])).toMatch(
      new RegExp(`HARMED.*\\s${revisionOf(V2).slice(7, 19)}\\s`, "s"),
    );
  });
});
