// The controller's look inside bundles, with Jobs as child processes and a registry that needs a login.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { bundleFiles, packageIn, rule } from "../../support/bundles.ts";
import { canonicalLines, packageRecords, temporaryDirectory } from "../../support/catalogs.ts";
import { createCertificate } from "../../support/certificate.ts";
import { clusterExtension } from "../../support/olm.ts";
import { revisionOf, runPlugin } from "../../support/plugin.ts";
import { startServe } from "../../support/process.ts";
import { startRegistry } from "../../support/registry.ts";
import { hasTools } from "../../support/tools.ts";

describe.skipIf(!hasTools("docker-registry", "htpasswd"))("a guarded update", () => {
  const ca = join(temporaryDirectory(), "ca.crt");
  let registry;
  beforeAll(async () => {
    const tls = await createCertificate(["127.0.0.1"]);
    writeFileSync(ca, tls.ca);
    registry = await startRegistry({ password: "hunter2", tls });
  });
  afterAll(() => registry.stop());

  async function serving(name) {
    const file = join(temporaryDirectory(), "manifests.yaml");
    const push = (version, options) =>
      registry.push(`${name}:${version}`, { layers: [bundleFiles(name, version, options)] });
    const recordsOf = (...versions) => packageIn(`${registry.host}/${name}`, name, ["1.0.0", ...versions]);
    function write(records, publish = { bundlePullSecret: "login" }) {
      const spec = { source: { type: "configMaps", configMaps: [{ name: "c" }] }, olm: {}, publish };
      const objects = [
        { apiVersion: "catalogd.operatorframework.io/v1beta1", kind: "Catalog", metadata: { name: "c" }, spec },
        { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "c" }, data: { "c.json": canonicalLines(records) } },
        {
          apiVersion: "v1",
          kind: "Secret",
          metadata: { name: "login" },
          stringData: { ".dockerconfigjson": registry.dockerConfig },
        },
        clusterExtension("mine", name, { installed: "1.0.0" }),
      ];
      writeFileSync(file, objects.map((object) => JSON.stringify(object)).join("\n---\n"));
    }
    await push("1.0.0");
    write(recordsOf());
    const server = await startServe(["-f", file, "--ca-file", ca]);
    onTestFinished(() => server.stop());
    const until = (check) => server.until(async () => check(await server.status("c")));
    const published = (records) => until(({ revision }) => revision?.digest === revisionOf(records));
    await published(recordsOf());
    const held = (records, check) =>
      until(({ proposed }) => proposed?.digest === revisionOf(records) && check(proposed.impact) && proposed);
    const requests = async () => (await registry.requests()).filter(({ path }) => path.startsWith(`/v2/${name}/`));
    return { server, file, push, recordsOf, write, published, held, requests };
  }

  const isHarmful = ({ verdict }) => verdict === "Harmful";

  test("is held for what is inside a bundle, which a reviewer sees with no login", async () => {
    const { server, file, push, recordsOf, write, held, requests } = await serving("harmful");
    await push("1.1.0", { crds: [], rules: [rule("secrets")] });
    write(recordsOf("1.1.0"));
    await held(recordsOf("1.1.0"), isHarmful);
    const before = await requests();
    const args = ["diff", "--catalog=c", `--server=${server.url}`, "-f", file, "-o=json"];
    const { stdout } = await runPlugin(args, undefined, { pullsBundles: true });
    expect(JSON.parse(stdout).impact[0].harms).toEqual(["CrdDeleted", "PrivilegesGained"]);
    expect(await requests()).toEqual(before);
  });

  test("pulls nothing with no new step, resolves a tag for each revision, and downloads a digest once", async () => {
    const { push, recordsOf, write, published, held, requests } = await serving("cached");
    const unrelated = [...recordsOf(), ...packageRecords("unused")];
    write(unrelated);
    await published(unrelated);
    expect(await requests()).toEqual([]);

    await push("1.1.0", { crds: [] });
    write(recordsOf("1.1.0"));
    await held(recordsOf("1.1.0"), isHarmful);
    const downloads = async () =>
      (await requests()).filter(({ path, status }) => path.includes("/blobs/") && status === 200).length;
    const [first, later] = [await downloads(), [...recordsOf("1.1.0"), ...packageRecords("unused")]];
    await push("1.1.0");
    write(later);
    await published(later);
    expect(await downloads()).toBe(first * 1.5);
  });

  test("waits for an image that is missing, and goes out once it is pushed", async () => {
    const { push, recordsOf, write, published, held } = await serving("late");
    write(recordsOf("1.1.0"));
    await held(recordsOf("1.1.0"), isHarmful);
    await push("1.1.0");
    await published(recordsOf("1.1.0"));
  });

  test("is held with the cause while a bundle cannot be read, until the fix", async () => {
    const { push, recordsOf, write, published, held } = await serving("locked");
    await push("1.1.0");
    write(recordsOf("1.1.0"), {});
    const { message } = await held(recordsOf("1.1.0"), ({ incomplete }) =>
      incomplete?.message.includes("cannot be read"),
    );
    expect(message).toMatch(/no credentials were sent.*bundlePullSecret/);
    write(recordsOf("1.1.0"));
    await published(recordsOf("1.1.0"));
  });

  test("says so when it is judged by the catalog alone", async () => {
    const { recordsOf, write, held, requests } = await serving("blind");
    write(recordsOf("1.1.0"), { policy: "Manual", scope: "Installed", inspectBundles: false });
    const { message } = await held(recordsOf("1.1.0"), ({ catalogOnly }) => catalogOnly);
    expect([message, await requests()]).toEqual([expect.stringContaining("by the catalog alone"), []]);
  });
});
