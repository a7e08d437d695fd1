import { execFile } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { KUBECONFIG } from "../../scripts/cluster/places.js";
import { flawsOf, launchBrowser, openPage } from "../support/browser.ts";
import { temporaryDirectory } from "../support/catalogs.ts";
import { dumpClusterOnFailure, get, install, kubectl, productImage, waitForCondition } from "../support/cluster.ts";
import { startGate } from "../support/gate.ts";
import { runPlugin } from "../support/plugin.ts";
import { startCli } from "../support/process.ts";
import { toolPath } from "../support/tools.ts";

const NAMESPACE = "elsewhere";
const CRD = "catalogs.catalogd.operatorframework.io";
const ROLES = [
  ...["", "-reader", "-admin", "-content"].map((suffix) => `clusterrole/catalog-unpacker${suffix}`),
  ...["", "-content"].map((suffix) => `clusterrolebinding/catalog-unpacker${suffix}`),
];
const helm = (...args) =>
  promisify(execFile)(toolPath("helm"), [...args, "-n", NAMESPACE, "--timeout=3m"], {
    env: { ...process.env, HOME: temporaryDirectory() },
  });

dumpClusterOnFailure();
afterAll(async () => {
  await kubectl(["delete", `namespace/${NAMESPACE}`, `crd/${CRD}`, ...ROLES, "--ignore-not-found"]);
  await install();
});

test("the chart installs in any namespace, upgrades with its CRD, and leaves Catalogs and volumes behind", async () => {
  await kubectl(["delete", "statefulset/catalog-unpacker", `crd/${CRD}`, ...ROLES]);
  const [gate, browser, directory] = [await startGate(), await launchBrowser(), temporaryDirectory()];
  onTestFinished(() => (gate.stop(), browser.close()));
  const [repository, digest] = productImage().split("@");
  async function release(chart, { source }, ...flags) {
    const catalogs = { charted: { spec: { source, publish: { policy: "Guarded" } } } };
    writeFileSync(join(directory, "values.json"), JSON.stringify({ image: { repository, digest }, catalogs }));
    await helm("upgrade", "--install", "any", chart, "-f", join(directory, "values.json"), ...flags);
  }

  const older = join(directory, "older");
  cpSync("deploy/helm/catalog-unpacker", older, { recursive: true });
  const crdFile = join(older, "files/catalogs.json");
  writeFileSync(crdFile, readFileSync(crdFile, "utf8").replace('"name":"Held"', '"name":"Old"'));
  await release(older, await gate.push("charted-one"), "--create-namespace", "--wait");
  const { metadata, status } = await waitForCondition("charted", "Ready");
  expect(status.contentURL).toContain(`.${NAMESPACE}.svc/`);

  const second = await gate.push("charted-two");
  await release("deploy/helm/catalog-unpacker", second);
  await waitForCondition("charted", "Ready", { reason: "AwaitingApproval" });
  expect(await kubectl(["get", "catalogs"])).toMatch(/HELD[^]*AwaitingApproval/);
  expect((await runPlugin(["version"], KUBECONFIG)).stdout).toMatch(/Server: \d+\.\d+\.\d+/);

  const ui = startCli(["ui", "--no-open", "--port=0"]);
  onTestFinished(() => ui.stop());
  const page = await openPage(browser, await ui.until(() => ui.stdout.trim()));
  await page.getByRole("link", { name: "Review" }).click();
  await page.getByText("registry.example/charted-two/bundle").waitFor();
  expect(await flawsOf(page)).toEqual([]);
  await page.getByRole("button", { name: "Approve" }).click();
  await page.getByText("This revision is served").waitFor();

  await helm("uninstall", "any");
  expect(await get("catalog", "charted")).toMatchObject({
    metadata: { uid: metadata.uid },
    status: { revision: { digest: second.digest } },
  });
  expect((await get("persistentvolumeclaims", "-n", NAMESPACE)).items).toHaveLength(1);
});
