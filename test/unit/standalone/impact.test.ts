import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { canonicalLines, packageRecords, temporaryDirectory, withoutBundles } from "../../support/catalogs.ts";
import { BEFORE, HARMFUL, OTHER } from "../../support/harms.ts";
import { clusterExtension } from "../../support/olm.ts";
import { revisionOf, runPlugin } from "../../support/plugin.ts";
import { startServe } from "../../support/process.ts";

const MY_A = clusterExtension("my-a", "a", { version: "1.3.x", installed: "1.3.0" });
const MY_B = clusterExtension("my-b", "b", { installed: "1.0.0" });

const catalogOf = (name, records, spec) => [
  { apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data: { "c.json": canonicalLines(records) } },
  {
    apiVersion: "catalogd.operatorframework.io/v1beta1",
    kind: "Catalog",
    metadata: { name },
    spec: withoutBundles({ source: { type: "configMaps", configMaps: [{ name }] }, olm: {}, ...spec }),
  },
];

async function serving() {
  const file = join(temporaryDirectory(), "manifests.yaml");
  const write = (records, spec, extensions = [MY_A, MY_B]) => {
    const objects = [...catalogOf("main", records, spec), ...catalogOf("other", OTHER), ...extensions];
    writeFileSync(file, objects.map((object) => JSON.stringify(object)).join("\n---\n"));
  };
  write(BEFORE);
  const server = await startServe(["-f", file]);
  onTestFinished(() => server.stop());
  await server.until(async () => (await server.status("main")).revision && (await server.status("other")).revision);

  /** Gives the proposed revision if the update is held, and "published" if it is not. */
  async function update(records, ...rest) {
    write(records, ...rest);
    const digest = revisionOf(records);
    return server.until(async () => {
      const { revision, proposed } = await server.status("main");
      return revision.digest === digest ? "published" : proposed?.digest === digest && proposed;
    });
  }
  return { server, file, write, update };
}

const GUARDED = { publish: { policy: "Guarded" } };

test("Guarded holds each kind of harm, which diff explains, and tells readers no name", async () => {
  const { server, file, update } = await serving();
  for (const [what, records, impact] of HARMFUL) {
    const held = await update(records, GUARDED);
    expect(held, what).toMatchObject({
      impact: { affected: 1, harmed: 1 },
      message: expect.stringContaining("harms 1 installed"),
    });
    expect(await (await fetch(`${server.url}/catalogs`)).text()).not.toContain("my-");
    const diff = await runPlugin([
      "diff",
      "--catalog=main",
      `--server=${server.url}`,
      "-f",
      file,
      "-o",
      "json",
      "--fail-on-harm",
    ]);
    expect([diff.code, JSON.parse(diff.stdout).impact], what).toMatchObject([1, [impact]]);
  }
  const metrics = await (await fetch(`${server.url}/metrics`)).text();
  expect(metrics).toContain('catalog_unpacker_revision_held{catalog="main"} 1');
  expect(metrics).toContain('catalog_unpacker_revision_held_harmed_extensions{catalog="main"} 1');
});

test("a held revision goes out once it no longer does harm, or is approved", async () => {
  const { server, write, update } = await serving();
  const isServed = (records) =>
    server.until(async () => (await server.status("main")).revision.digest === revisionOf(records));
  const [[, pruned], , [, tying]] = HARMFUL;
  expect(await update(tying, GUARDED)).not.toBe("published");
  write(tying, GUARDED, [MY_A]);
  await isServed(tying);
  expect(await update(pruned, GUARDED)).not.toBe("published");
  write(pruned, { publish: { policy: "Guarded", approvedDigest: revisionOf(pruned) } });
  await isServed(pruned);
});

test("with scope Installed an admin is asked only about what they run", async () => {
  const { update } = await serving();
  const [manual, guarded] = ["Manual", "Guarded"].map((policy) => ({ publish: { policy, scope: "Installed" } }));
  const upgraded = packageRecords("a", ["1.2.0", "1.3.0", "1.3.1"]);
  expect(await update([...BEFORE, ...packageRecords("unused")], manual)).toBe("published");
  expect((await update(upgraded, manual)).message).toContain("affects 1 installed extension");
  expect(await update([...upgraded, ...packageRecords("new")], guarded)).toBe("published");
  expect((await update(upgraded, { ...guarded, olm: undefined })).message).toContain("scope Installed needs OLM");
});

test("an extension that fails already does not hold a later update that leaves its package as it is", async () => {
  const { update } = await serving();
  const failing = [clusterExtension("my-a", "a", { version: "9.x", installed: "1.3.0" })];
  expect((await update(packageRecords("unused"), {}, failing)).message).toContain("harms 1 installed");
  const restored = [...BEFORE, ...packageRecords("unused")];
  expect(await update(restored, {}, failing)).toBe("published");
});
