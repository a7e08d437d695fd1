import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { serviceOf } from "../../../src/cli/remote/cluster.ts";
import { renderMermaid } from "../../../src/cli/mermaid.ts";
import { viewOf } from "../../../src/fbc/describe/package-view.ts";
import { renderTable } from "../../../src/cli/table.ts";
import { packageRecords, temporaryDirectory } from "../../support/catalogs.ts";
import { recordsOf, revisionOf, runPlugin, short, startDownload } from "../../support/plugin.ts";
import { startServe } from "../../support/process.ts";
import { freePort } from "../../support/wait.ts";

function etcd() {
  const records = packageRecords("etcd", ["0.9.0", "0.10.0", "1.0.0"]);
  Object.assign(records[1].entries[2], { skips: ["etcd.v0.8.0"], skipRange: "<1.0.0" });
  const entries = [{ reference: { schema: "olm.bundle", name: "etcd.v0.9.0" }, message: "Loses\ndata" }];
  return [...records, { schema: "olm.deprecations", package: "etcd", entries }];
}

const V1 = recordsOf({ etcd: ["0.9.0"], redis: ["1.0.0"], vault: ["1.0.0"] });
const V2 = [...etcd(), ...recordsOf({ redis: ["1.0.0"], vault: ["1.0.0"] })];
const V3 = [...etcd(), ...recordsOf({ redis: ["1.0.0"] })];
const [D1, D2, D3] = [V1, V2, V3].map((records) => short(revisionOf(records)));

describe.concurrent("against serve", () => {
  const cleanups = [];
  let server;
  const run = (...args) => runPlugin([...args, "--server", server.url]);
  const json = async (...args) => JSON.parse((await run(...args, "-o", "json")).stdout);

  beforeAll(async () => {
    const [moving, fixed] = await Promise.all([1, 2].map(() => startDownload((close) => cleanups.push(close))));
    moving.offer(V1);
    fixed.offer(V1);
    const specs = {
      main: { source: moving.source({ pollInterval: "1s" }), publish: { policy: "Guarded" } },
      held: { source: fixed.source(), publish: { policy: "Manual" } },
      other: { source: fixed.source() },
    };
    const manifests = Object.entries(specs).map(([name, spec]) =>
      JSON.stringify({
        apiVersion: "catalogd.operatorframework.io/v1beta1",
        kind: "Catalog",
        metadata: { name },
        spec,
      }),
    );
    const file = join(temporaryDirectory(), "catalogs.yaml");
    writeFileSync(file, manifests.join("\n---\n"));
    server = await startServe(["-f", file]);
    for (const records of [V1, V2, V3]) {
      const digest = moving.offer(records);
      await server.until(async () => (await server.status("main"))?.attempt?.digest === digest);
    }
    await server.until(async () => (await server.status("held")).proposed && (await server.status("other")).revision);
  });

  afterAll(async () => {
    await server?.stop();
    for (const cleanup of cleanups) cleanup();
  });

  test("list gives an aligned table with no colour in a pipe", async () => {
    expect((await run("list")).stdout.replace(/\d+[sm] +/g, "1s          ").split("\n")).toEqual([
      "NAME    READY   REASON             REVISION       PACKAGES   BUNDLES   PUBLISHED   PROPOSED",
      `held    False   AwaitingApproval   -              -          -         -           ${D1} (AwaitingApproval)`,
      `main    True    Serving            ${D2}   3          5         1s          ${D3} (AwaitingApproval)`,
      `other   True    Serving            ${D1}   3          3         1s          -`,
      "",
    ]);
    expect((await json("list")).catalogs.map(({ name }) => name)).toEqual(["held", "main", "other"]);
  });

  test("search looks in every catalog, and notes one that it cannot read", async () => {
    const { code, stdout, stderr } = await run("search", "ETCD", "operator");
    expect(stdout).toMatch(
      /^CATALOG .*\nmain +etcd +stable +1.0.0 +The etcd operator\nother +etcd +stable +0.9.0 .*\n$/,
    );
    expect([code, stderr]).toEqual([0, expect.stringMatching(/^skipped held: .*the policy is Manual/)]);
    expect((await json("search", "red", "--catalog=other")).packages).toMatchObject([
      { catalog: "other", name: "redis" },
    ]);
  });

  test("show lists each channel's versions, the highest first", async () => {
    expect((await run("show", "main", "etcd")).stdout.split("\n\n")[1].split("\n")).toEqual([
      "CHANNEL   VERSION   REPLACES   SKIPS           NOTES",
      "stable    1.0.0     0.10.0     <1.0.0, 0.8.0   head",
      "stable    0.10.0    0.9.0      -",
      "stable    0.9.0     -          -               deprecated: Loses data",
      "",
    ]);
    expect(await json("show", "main", "etcd", "--revision", D1.slice(0, 6))).toMatchObject({
      revision: revisionOf(V1),
      channels: [{ name: "stable", head: "etcd.v0.9.0", entries: [{ version: "0.9.0" }] }],
    });
  });

  test("show draws the upgrade graph", async () => {
    const { stdout } = await run("show", "main", "etcd", "--format=mermaid");
    expect(
      stdout
        .split("\n")
        .slice(0, 12)
        .map((line) => line.trim()),
    ).toEqual([
      "flowchart LR",
      'subgraph c0["stable (default)"]',
      'c0n0["0.9.0 (deprecated)"]',
      'c0n1["0.10.0"]',
      'c0n2["1.0.0"]:::head',
      'c0n3["etcd.v0.8.0"]:::outside',
      'c0n4["#60;1.0.0"]:::outside',
      "c0n0 --> c0n1",
      "c0n1 --> c0n2",
      "c0n3 -. skips .-> c0n2",
      "c0n4 -. skipRange .-> c0n2",
      "end",
    ]);
  });

  test("history lists the proposed, the served and the earlier revisions", async () => {
    const { revisions } = await json("history", "main");
    expect(revisions.map(({ state, digest }) => `${state} ${short(digest)}`)).toEqual([
      `proposed ${D3}`,
      `served ${D2}`,
      `earlier ${D1}`,
    ]);
  });

  test("diff compares the proposed revision with the served one, with nothing, or any two that are kept", async () => {
    expect(await run("diff", "--catalog=main")).toMatchObject({
      stdout: expect.stringMatching(/Removed packages \(1\) +vault/),
      stderr: expect.stringContaining(`From ${D2} to ${D3}`),
    });
    expect((await json("diff", "--catalog=held")).packages.added).toEqual(["etcd", "redis", "vault"]);
    expect((await json("diff", "--catalog=main", D1)).packages).toMatchObject({
      removed: [],
      changed: [{ name: "etcd" }],
    });
    expect((await json("diff", "--catalog=main", D3, D1)).packages.added).toEqual(["vault"]);
    expect(await run("diff", "--catalog=other")).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("no proposed"),
    });
  });

  test.each([
    [["show", "absent", "etcd"], 1, 'there is no catalog "absent"'],
    [["show", "main", "absent"], 1, 'has no package "absent"'],
    [["show", "main", "etcd", "--channel=fast"], 1, 'no channel "fast"; it has "stable"'],
    [["show", "held", "etcd"], 1, "serves nothing yet"],
    [["diff", "--catalog=main", "0000"], 1, "keeps no revision sha256:0000"],
    [["diff", "--catalog=main", "./catalog"], 2, "the arguments are digests"],
    [["diff", "a", "b"], 2, "--server needs --catalog"],
    [["list", "--context=prod"], 2, "--server reads no cluster"],
  ])("%j fails with %i", async (args, code, message) => {
    expect(await run(...args)).toEqual({ code, stdout: "", stderr: expect.stringContaining(message) });
  });

  test("a server that is down and a kubeconfig that is missing are named", async () => {
    const url = `http://127.0.0.1:${await freePort()}`;
    expect((await runPlugin(["list", "--server", url])).stderr).toContain(`cannot reach ${url}`);
    expect((await runPlugin(["list"])).stderr).toContain("cannot use the kubeconfig");
  });
});

test("a catalog's text can neither drive the terminal nor break out of a Mermaid label", () => {
  const name = '"]\n\u001b[2J';
  expect(renderTable([[name]], false)).toBe('"]\\x0a\\x1b[2J\n');
  const view = viewOf("a", [{ schema: "olm.channel", name, entries: 5 }]);
  expect(renderMermaid(view)).toContain('subgraph c0["#34;#93;#10;#27;#91;2J"]');
});

test.each([
  ["https://content.olm.svc/catalogs/a", "olm/services/https:content:443"],
  ["https://content.olm.svc.cluster.local:443/catalogs/a", "olm/services/https:content:443"],
  ["https://catalogs.example/catalogs/a", "catalog-system/services/https:catalog-unpacker:443"],
])("%s is read through %s", (url, service) => {
  expect(serviceOf(url).path).toBe(`/api/v1/namespaces/${service}/proxy`);
});
