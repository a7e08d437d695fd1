import { execFile } from "node:child_process";
import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { canonicalLines, temporaryDirectory } from "../support/catalogs.ts";
import { apply, catalog, dumpClusterOnFailure, get, kubectl, NAMESPACE, NODE_IP } from "../support/cluster.ts";
import { brokenPackage, recordsOf, revisionOf, short } from "../support/plugin.ts";
import { startCli } from "../support/process.ts";
import { CONFIGS_LABEL, startRegistry } from "../support/registry.ts";
import { toolPath } from "../support/tools.ts";
import { waitFor } from "../support/wait.ts";

const GOOD = recordsOf({ etcd: ["1.0.0", "1.1.0"], vault: ["1.0.0"] });
const BROKEN = [...GOOD, ...brokenPackage("redis")];
const DESTRUCTIVE = recordsOf({ etcd: ["1.0.0", "1.1.0", "1.2.0"] });
const ACCOUNT = "story-admin";

const bin = temporaryDirectory();
const kubeconfig = join(bin, "kubeconfig");
let registry;

/** Through the real kubectl, as someone who has only the shipped admin role and may mint their own account's token. */
function plugin(...args) {
  const env = { ...process.env, KUBECONFIG: kubeconfig, PATH: `${bin}:${process.env.PATH}` };
  return new Promise((resolve) => {
    execFile(toolPath("kubectl"), ["catalog", ...args], { env }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
  });
}

const success = (pattern) => ({ code: 0, stdout: expect.stringMatching(pattern) });
const failure = (text) => ({ code: 1, stderr: expect.stringContaining(text) });
const served = () =>
  kubectl([
    "get",
    "--raw",
    `/api/v1/namespaces/${NAMESPACE}/services/https:catalog-unpacker:443/proxy/catalogs/story/all.json`,
  ]);
const push = (records) =>
  registry.push("story:latest", {
    layers: [{ "configs/catalog.json": canonicalLines(records) }],
    labels: { [CONFIGS_LABEL]: "/configs" },
  });

dumpClusterOnFailure();

beforeAll(async () => {
  registry = await startRegistry({ address: NODE_IP });
  symlinkSync(join(import.meta.dirname, "../../dist/cli.js"), join(bin, "kubectl-catalog"));
  const subject = `--serviceaccount=${NAMESPACE}:${ACCOUNT}`;
  await kubectl(["create", "serviceaccount", ACCOUNT]);
  await kubectl(["create", "clusterrolebinding", ACCOUNT, "--clusterrole=catalog-unpacker-admin", subject]);
  await kubectl([
    "create",
    "role",
    ACCOUNT,
    "--verb=create",
    "--resource=serviceaccounts/token",
    `--resource-name=${ACCOUNT}`,
  ]);
  await kubectl(["create", "rolebinding", ACCOUNT, `--role=${ACCOUNT}`, subject]);
  const config = JSON.parse(await kubectl(["config", "view", "--minify", "--flatten", "--output=json"]));
  config.users[0].user = { token: (await kubectl(["create", "token", ACCOUNT])).trim() };
  config.contexts[0].context.namespace = NAMESPACE;
  writeFileSync(kubeconfig, JSON.stringify(config), { mode: 0o600 });
});

afterAll(async () => {
  await kubectl(["delete", "catalog", "story", "--ignore-not-found"]);
  await kubectl(["delete", "serviceaccount,role,rolebinding,clusterrolebinding", ACCOUNT, "--ignore-not-found"]);
  await registry?.stop();
});

test("a good revision is published, and can be found and shown", async () => {
  await push(GOOD);
  const image = { ref: `${registry.host}/story:latest`, plainHTTP: true };
  await apply(catalog("story", { source: { type: "image", image }, publish: { policy: "Guarded" } }));
  expect(await plugin("refresh", "story")).toMatchObject(success(revisionOf(GOOD)));
  expect(await plugin("list")).toMatchObject(success(`story +True +Serving +${short(revisionOf(GOOD))}`));
  expect(await plugin("search", "vault")).toMatchObject(success(/story +vault +stable +1.0.0/));
  expect(await plugin("show", "story", "etcd")).toMatchObject(success(/stable +1.1.0 +1.0.0 +- +head/));
});

test("a broken revision is refused, and cannot be approved", async () => {
  await push(BROKEN);
  expect(await plugin("refresh", "story")).toMatchObject(failure("entry-unknown-bundle"));
  expect(await plugin("approve", "story")).toMatchObject(failure("can be neither approved nor pinned"));
  expect(await served()).toBe(canonicalLines(GOOD));
});

test("a destructive revision is held until it is approved", async () => {
  await push(DESTRUCTIVE);
  expect(await plugin("refresh", "story")).toMatchObject(success(/Proposed:.*removes 1 package \(vault\)/));
  expect(await plugin("diff", "--catalog", "story")).toMatchObject(success(/Removed packages \(1\) +vault/));
  expect(await served()).toBe(canonicalLines(GOOD));

  expect(await plugin("approve", "story", short(revisionOf(DESTRUCTIVE)))).toMatchObject({ code: 0 });
  await waitFor(async () => (await served()) === canonicalLines(DESTRUCTIVE));
});

test("a rollback needs no registry", async () => {
  await registry.stop();
  expect(await plugin("refresh", "story")).toMatchObject(failure(registry.host));
  const { ref } = (await get("catalog", "story")).status.history[0].resolvedSource.image;
  expect(await plugin("rollback", "story", "--dry-run")).toMatchObject(success(`ref: '?${ref}`));

  expect(await plugin("rollback", "story")).toMatchObject(success(`Serving: +${revisionOf(GOOD)}`));
  await waitFor(async () => (await served()) === canonicalLines(GOOD));
  expect(await plugin("history", "story")).toMatchObject(success(`${short(revisionOf(GOOD))} +pinned`));
});

test("a protected catalog is read through the proxy with no extra flag, by the commands and by the page", async ({
  onTestFinished,
}) => {
  await kubectl(["patch", "catalog", "story", "--type=merge", '--patch={"spec":{"readAccess":"RBAC"}}']);
  await waitFor(() =>
    served().then(
      () => false,
      () => true,
    ),
  );
  expect(await plugin("show", "story", "vault")).toMatchObject(success(/stable +1.0.0/));
  expect(await plugin("search", "vault")).toMatchObject(success(/story +vault/));

  const ui = startCli(["ui", "--no-open", "--port=0"], { env: { KUBECONFIG: kubeconfig } });
  onTestFinished(() => ui.stop());
  const address = await ui.until(() => ui.stdout.trim());
  const headers = { cookie: (await fetch(address, { redirect: "manual" })).headers.get("set-cookie").split(";")[0] };
  const ask = async (path) => (await fetch(new URL(path, address), { headers })).json();
  await ask("/ui/api/state");
  expect((await ask(`/catalogs/story/revisions/${revisionOf(GOOD)}/api/v1/packages`)).packages).toHaveLength(2);
  expect(await plugin("show", "story", "vault", "--service-account", ACCOUNT)).toMatchObject(success(/stable +1.0.0/));
});
