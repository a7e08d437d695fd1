import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { canonicalLines, digestOf, packageRecords, temporaryDirectory } from "../support/catalogs.ts";
import { createCertificate } from "../support/certificate.ts";
import {
  apply,
  catalog,
  dumpClusterOnFailure,
  get,
  install,
  kubectl,
  NODE_IP,
  productImage,
  REGISTRY,
  waitForCondition,
} from "../support/cluster.ts";
import { startRegistry } from "../support/registry.ts";
import { toolPath } from "../support/tools.ts";

const run = promisify(execFile);
const HELPER = `#!/bin/sh
echo '{"Username": "user", "Secret": "from-the-helper"}'
`;

const object = (kind, name, fields) => ({
  apiVersion: "v1",
  kind,
  metadata: { name, labels: { test: "company" } },
  ...fields,
});

afterAll(async () => {
  await kubectl(["delete", "catalogs", "--all"]);
  await kubectl(["delete", "secrets,configmaps,serviceaccounts", "--selector=test=company"]);
  await install();
});
dumpClusterOnFailure();

/** A proxy that tunnels to `host` alone, and notes who asked for what. */
async function startProxy(host) {
  const asked = [];
  const server = createServer().on("connect", (request, client) => {
    asked.push({ target: request.url, from: client.remoteAddress, login: request.headers["proxy-authorization"] });
    if (request.url !== host) return void client.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    const far = connect(Number(host.split(":")[1]), NODE_IP, () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
    for (const socket of [client, far]) socket.on("error", () => {});
    client.pipe(far).pipe(client);
  });
  onTestFinished(() => void server.close());
  await once(server.listen(0, NODE_IP), "listening");
  return { asked, address: `${NODE_IP}:${server.address().port}` };
}

async function imageWithHelper() {
  const directory = temporaryDirectory();
  const layer = join(directory, "helper.tar");
  mkdirSync(join(directory, "usr/local/bin"), { recursive: true });
  writeFileSync(join(directory, "usr/local/bin/docker-credential-test"), HELPER, { mode: 0o755 });
  await run("tar", ["-C", directory, "-cf", layer, "usr/local/bin/docker-credential-test"]);
  const newName = `${REGISTRY}/with-helper`;
  await run(toolPath("crane"), ["append", "--insecure", "-b", productImage(), "-f", layer, "-t", `${newName}:v1`]);
  return { name: "catalog-unpacker", newName, newTag: "v1" };
}

test("the install's mirror, CA, proxy and credential helper serve both the controller and the Job", async () => {
  const tls = await createCertificate([NODE_IP]);
  const mirror = await startRegistry({ address: NODE_IP, password: "from-the-helper", tls });
  onTestFinished(() => mirror.stop());
  const content = canonicalLines(packageRecords("a"));
  const image = await mirror.push("copy/catalog:v1", { layers: [{ "configs/c.json": content }] });
  const proxy = await startProxy(mirror.host);
  const registries = `[[registry]]\nlocation = "upstream.invalid/team"\n[[registry.mirror]]\nlocation = "${mirror.host}/copy"\n`;
  await apply(
    object("ConfigMap", "company-ca", { data: { "ca.crt": tls.ca } }),
    object("ConfigMap", "mirrors", { data: { "registries.conf": registries } }),
    object("ConfigMap", "catalog-unpacker-jobs", { data: { "jobs.yaml": "serviceAccountName: cloud-identity" } }),
    object("ServiceAccount", "cloud-identity"),
    object("Secret", "proxy", { stringData: { url: `http://me:hunter2@${proxy.address}` } }),
  );
  const add = (list, value) => ({ op: "add", path: `/spec/template/spec/containers/0/${list}/-`, value });
  const patch = [
    add("args", "--ca-config-map=company-ca"),
    add("args", "--registries-config-map=mirrors"),
    add("args", `--credential-helper=${mirror.host}=test`),
    add("env", { name: "HTTPS_PROXY", valueFrom: { secretKeyRef: { name: "proxy", key: "url" } } }),
  ];
  await install(undefined, {
    images: [await imageWithHelper()],
    patches: [{ target: { kind: "StatefulSet" }, patch: JSON.stringify(patch) }],
  });

  await apply(catalog("mirrored", { source: { type: "image", image: { ref: "upstream.invalid/team/catalog:v1" } } }));
  const { status } = await waitForCondition("mirrored", "Ready");
  expect(status).toMatchObject({
    revision: { digest: digestOf(content) },
    resolvedSource: { image: { ref: `upstream.invalid/team/catalog@${image}` } },
  });

  const distinct = (field) => [...new Set(proxy.asked.map((request) => request[field]))];
  expect(distinct("target")).toEqual([mirror.host]);
  expect(distinct("login")).toEqual([`Basic ${btoa("me:hunter2")}`]);
  expect(distinct("from")).toHaveLength(2);
  const job = await get("job", status.attempt.job);
  expect(job.spec.template.spec.serviceAccountName).toBe("cloud-identity");
  expect(JSON.stringify(job)).not.toContain("hunter2");
});
