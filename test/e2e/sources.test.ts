import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { canonicalLines, digestOf, packageRecords, temporaryDirectory } from "../support/catalogs.ts";
import {
  apply,
  catalog,
  dumpClusterOnFailure,
  get,
  install,
  kubectl,
  NODE_IP,
  productImage,
  waitForCondition,
} from "../support/cluster.ts";
import { createRepository, startHttpsGitServer, startSshGitServer } from "../support/git-server.ts";
import { waitFor } from "../support/wait.ts";

const lines = (...names) => canonicalLines(names.flatMap((name) => packageRecords(name)));
const object = (kind, name, fields) => ({
  apiVersion: "v1",
  kind,
  metadata: { name, labels: { test: "sources" } },
  ...fields,
});
const publishes = async (name, content) =>
  expect((await waitForCondition(name, "Ready")).status.revision.digest).toBe(digestOf(content));

afterAll(async () => {
  await kubectl(["delete", "catalogs", "--all"]);
  await kubectl(["delete", "secrets,configmaps", "--selector=test=sources"]);
  await install();
});
dumpClusterOnFailure();

test("with no volume claim and under a UID that the image has never heard of, every source type unpacks", async () => {
  const patch = [{ op: "add", path: "/spec/template/spec/securityContext/runAsUser", value: 1_000_680_000 }];
  await install("ephemeral", { patches: [{ target: { kind: "StatefulSet" }, patch: JSON.stringify(patch) }] });
  const repository = createRepository();
  repository.commit({ "catalog/c.json": lines("a") });
  const [https, ssh] = await Promise.all([
    startHttpsGitServer({ address: NODE_IP, password: "open" }),
    startSshGitServer({ address: NODE_IP }),
  ]);
  onTestFinished(() => Promise.all([https.stop(), ssh.stop()]));
  const git = (server, fields) => ({
    source: {
      type: "git",
      git: { repository: server.urlOf(repository), ref: { branch: "main" }, directory: "catalog", ...fields },
    },
  });
  await apply(
    object("ConfigMap", "content", { data: { "c.json": lines("a") } }),
    object("ConfigMap", "git-ca", { data: { "ca.crt": https.ca } }),
    object("Secret", "git-https", { stringData: { username: "reader", password: "open" } }),
    object("Secret", "git-ssh", { stringData: ssh.secret }),
    catalog("community", { source: { type: "configMaps", configMaps: [{ name: "content" }] } }),
    catalog("over-https", git(https, { authSecret: "git-https", caConfigMap: "git-ca" })),
    catalog("over-ssh", git(ssh, { authSecret: "git-ssh" })),
  );
  for (const name of ["community", "over-https", "over-ssh"]) await publishes(name, lines("a"));

  const { contentURL } = (await get("catalog", "community")).status;
  await apply(
    catalog("follower", { source: { type: "http", http: { url: contentURL, caConfigMap: "catalog-unpacker-ca" } } }),
  );
  await publishes("follower", lines("a"));
  const owners = (await get("jobs")).items.map(({ metadata }) => metadata.ownerReferences[0].name);
  expect(owners.toSorted()).toEqual(["follower", "over-https", "over-ssh"]);
});

test("the example controller, in another namespace, follows a protected catalog", async () => {
  const followed = "from-config-maps";
  await apply(
    catalog(followed, { source: { type: "configMaps", configMaps: [{ name: "content" }] }, readAccess: "RBAC" }),
  );
  const directory = temporaryDirectory();
  cpSync("examples/reader", directory, { recursive: true });
  const example = join(directory, "kustomization.yaml");
  const [name, digest] = productImage().split("@");
  const edited = readFileSync(example, "utf8").replace(
    /newName: .*, newTag: \S+/,
    `newName: ${name}, digest: ${digest}`,
  );
  writeFileSync(example, edited);
  const inReader = (...args) => kubectl([...args, "--namespace=catalog-reader"]);
  await inReader("apply", "-k", directory);
  onTestFinished(() => inReader("delete", "-k", directory, "--wait=false"));
  const hasLogged = (content, packages) => async () =>
    (await inReader("logs", "deployment/reader")).includes(
      JSON.stringify({ catalog: followed, digest: digestOf(content), packages }),
    );

  await waitFor(hasLogged(lines("a"), 1), { timeout: 60_000, interval: 250 });
  await apply(object("ConfigMap", "content", { data: { "c.json": lines("a", "b") } }));
  await waitFor(hasLogged(lines("a", "b"), 2), { timeout: 60_000, interval: 250 });
  await publishes(followed, lines("a", "b"));
});
