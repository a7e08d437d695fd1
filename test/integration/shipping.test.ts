import { execFile } from "node:child_process";
import { readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { promisify } from "node:util";
import { dump, load, loadAll } from "js-yaml";
import { describe, expect, onTestFinished, test } from "vitest";
import { root } from "../../scripts/run.js";
import { sha256, temporaryDirectory } from "../support/catalogs.ts";
import { copyCheckout } from "../support/checkout.ts";
import { runPlugin } from "../support/plugin.ts";
import { startServe } from "../support/process.ts";
import { hasTools, toolPath } from "../support/tools.ts";

const CHART = join(root, "deploy/helm/catalog-unpacker");
const { version } = JSON.parse(readFileSync(join(root, "package.json")));
const run = async (program, args, options) =>
  (await promisify(execFile)(toolPath(program), args, { maxBuffer: 2 ** 26, ...options })).stdout;
const yamlIn = (path) => load(readFileSync(join(root, path), "utf8"));

function fileOf(name, value) {
  const path = join(temporaryDirectory(), name);
  writeFileSync(path, dump(value));
  return path;
}

const template = (values, namespace, chart = CHART) =>
  run("helm", ["template", "any", chart, "--kube-version=1.34", "-n", namespace, "-f", fileOf("values.yaml", values)]);

/** By kind and name, without what only one of the two tools needs. Volumes, rules and flags have no order. */
function objectsOf(text) {
  const tidy = (key, value) => {
    if (key === "helm.sh/resource-policy" || key.includes("/feeds-olm")) return undefined;
    if (key === "annotations" && JSON.stringify(value, tidy) === "{}") return undefined;
    const sortKey = (item) => item.name ?? JSON.stringify(item, ["apiGroups", "resources", "resourceNames", "verbs"]);
    const isUnordered = ["volumes", "rules", "args"].includes(key) && Array.isArray(value);
    return isUnordered ? value.toSorted((a, b) => sortKey(a).localeCompare(sortKey(b))) : value;
  };
  const objects = loadAll(text).filter(
    (it) => it && it.kind !== "Namespace" && it.metadata.name !== "catalogd-service",
  );
  return Object.fromEntries(
    objects.map((it) => [`${it.kind} ${it.metadata.name}`, JSON.parse(JSON.stringify(it, tidy))]),
  );
}

describe.skipIf(!hasTools("helm", "kubectl"))("the chart", () => {
  const image = { repository: "registry.example/unpacker" };

  test.each([
    [[], {}],
    [["ha", "monitoring", "network-policy"], { replicas: 2, monitoring: true, networkPolicy: true }],
    [["ephemeral", "openshift"], { persistence: { enabled: false }, openshift: true }],
    [["olm-mirror", "approvers"], { olm: "mirror", approvers: true }],
    [["olm-mirror", "olm-v0", "openshift"], { olm: "mirror", olmV0: true, openshift: true }],
    [["olm-v0", "ha"], { olmV0: true, replicas: 2 }],
    [["monitoring", "olm-v1"], { olm: "takeover", monitoring: true }],
    [["olm-v0", "olm-v1"], { olm: "takeover", olmV0: true }],
  ])("renders what the components %j do", async (components, values) => {
    const directory = temporaryDirectory();
    const from = (path) => relative(directory, join(root, "deploy", path));
    const images = [{ name: "catalog-unpacker", newName: image.repository, newTag: version }];
    const kustomization = {
      resources: [from("base")],
      components: components.map((it) => from(`components/${it}`)),
      images,
    };
    writeFileSync(join(directory, "kustomization.yaml"), dump(kustomization));
    const rendered = await template(
      { image, ...values },
      values.olm === "takeover" ? "olmv1-system" : "catalog-system",
    );
    expect(objectsOf(rendered)).toEqual(objectsOf(await run("kubectl", ["kustomize", directory])));
  });

  test("takes any namespace, and gives each setting to the controller", async () => {
    const settings = {
      caBundle: "PEM",
      registriesConf: "TOML",
      globalPullSecret: "other/pull",
      jobs: { priorityClassName: "low" },
    };
    const all = {
      replicas: 2,
      monitoring: true,
      networkPolicy: true,
      olm: "mirror",
      imagePullSecrets: ["a"],
      ...settings,
    };
    const text = await template({ image, ...all, proxy: { httpsProxy: "http://proxy.example" } }, "123");
    const objects = objectsOf(text);
    const [{ args, env }] = objects["StatefulSet catalog-unpacker"].spec.template.spec.containers;
    const dataOf = (flag) => objects[`ConfigMap ${args.find((it) => it.startsWith(flag)).split("=")[1]}`].data;
    expect(new Set(Object.values(objects).map(({ metadata }) => metadata.namespace))).toEqual(
      new Set(["123", "other", undefined]),
    );
    expect(JSON.stringify(objects)).not.toContain("catalog-system");
    expect([dataOf("--ca-config-map"), dataOf("--registries")]).toEqual([
      { "ca.crt": "PEM" },
      { "registries.conf": "TOML" },
    ]);
    expect(load(objects["ConfigMap catalog-unpacker-jobs"].data["jobs.yaml"])).toEqual(settings.jobs);
    expect(env).toContainEqual({ name: "HTTPS_PROXY", value: "http://proxy.example" });
  });

  test("rendered without a cluster, as for Argo CD, its Catalogs are no hooks", async () => {
    const catalogs = { team: { spec: { source: { type: "image", image: { ref: "registry.example/index:v1" } } } } };
    const rendered = loadAll(await template({ image, catalogs }, "any")).find((it) => it?.kind === "Catalog");
    expect(rendered.metadata.annotations).toEqual({ "helm.sh/resource-policy": "keep" });
  });

  test.each([
    [{}, "set image.repository"],
    [{ image, replica: 2 }, "replica"],
    [{ image, olm: true }, "olm"],
  ])("refuses %j", async (values, message) => {
    await expect(template(values, "any")).rejects.toThrow(message);
  });

  test("a release has every file, with its checksum, and its plugin runs by itself", async () => {
    const out = temporaryDirectory();
    await run("npm", ["run", "release", "--", "--image", image.repository, "--out", out], { cwd: copyCheckout() });
    const read = (name) => readFileSync(join(out, name), "utf8");
    expect((await run("sha256sum", ["--check", "SHA256SUMS"], { cwd: out })).match(/OK/g)).toHaveLength(6);
    const chart = await template({}, "any", join(out, `catalog-unpacker-chart-${version}.tgz`));
    for (const text of [chart, read("install.yaml")]) expect(text).toContain(`${image.repository}:${version}`);
    const libraries = JSON.parse(read("sbom.cdx.json")).components.map(({ name }) => name);
    expect(["zod", "preact", "vitest"].filter((name) => libraries.includes(name))).toEqual(["zod", "preact"]);

    const [{ uri, bin, sha256: promised }] = load(read("catalog.yaml")).spec.platforms;
    expect(sha256(readFileSync(new URL(uri)))).toBe(promised);
    const [store, path] = [temporaryDirectory(), temporaryDirectory()];
    await run("tar", ["-xf", new URL(uri).pathname, "-C", store]);
    for (const name of ["kubectl-catalog", "kubectl_complete-catalog"]) symlinkSync(join(store, bin), join(path, name));
    const env = { ...process.env, PATH: `${path}:${process.env.PATH}` };
    expect(await run("kubectl", ["catalog", "--version"], { env })).toMatch(
      new RegExp(`^${version} \\(commit [0-9a-f]{12}\\)`),
    );
    expect(await run("kubectl", ["__complete", "catalog", "appr"], { env })).toMatch(/^approve\n:4/);
    expect(readdirSync(join(store, "dist/ui"))).toContain("index.html");
  });
});

test("the server, its metrics and the command tell one version", async () => {
  const server = await startServe(["examples/catalog"]);
  onTestFinished(() => server.stop());
  const { client, server: theirs } = JSON.parse(
    (await runPlugin(["version", "--server", server.url, "-o", "json"])).stdout,
  );
  expect([client.version, theirs]).toEqual([version, client]);
  expect(await (await fetch(`${server.url}/metrics`)).text()).toContain(
    `build_info{version="${version}",commit="${client.commit}"} 1`,
  );
});

test("bash completes a flag's choices", async () => {
  const path = temporaryDirectory();
  symlinkSync(join(root, "dist/cli.js"), join(path, "catalog-unpacker"));
  const script =
    'source <(catalog-unpacker completion bash); COMP_WORDS=(x show -o m); COMP_CWORD=3; _catalog_unpacker; echo "${COMPREPLY[*]}"';
  expect(await run("bash", ["-c", script], { env: { PATH: `${path}:${process.env.PATH}` } })).toBe("mermaid\n");
});

describe.skipIf(!hasTools("promtool", "actionlint"))("what others run", () => {
  const { spec: rules } = yamlIn("deploy/components/monitoring/alerts.yaml");

  test("an alert fires once a revision has been held for a day, and once a takeover is undone", async () => {
    const input_series = [
      { series: 'catalog_unpacker_revision_held_since_timestamp_seconds{catalog="team"}', values: "0+0x1500" },
      { series: "catalog_unpacker_olm_takeover_complete", values: "1+0x60 0+0x60" },
    ];
    const firing = (alertname, eval_time, labels, annotations) => ({
      alertname,
      eval_time,
      exp_alerts: labels ? [{ exp_labels: { severity: "warning", ...labels }, exp_annotations: annotations }] : [],
    });
    const undone = rules.groups[0].rules.find(({ alert }) => alert === "CatalogdTakeoverUndone");
    const alert_rule_test = [
      firing("CatalogRevisionHeld", "23h"),
      firing(
        "CatalogRevisionHeld",
        "24h5m",
        { catalog: "team" },
        {
          summary: "An update of catalog team has awaited approval for a day.",
          description: "Review it with kubectl catalog diff --catalog team",
        },
      ),
      firing(undone.alert, "70m"),
      firing(undone.alert, "80m", {}, undone.annotations),
    ];
    const tests = {
      rule_files: [fileOf("rules.yaml", rules)],
      tests: [{ interval: "1m", input_series, alert_rule_test }],
    };
    expect(await run("promtool", ["test", "rules", fileOf("tests.yaml", tests)])).toContain("SUCCESS");
  });

  test("the dashboard's queries parse, and they and the alerts name only metrics that exist", async () => {
    const { panels } = JSON.parse(yamlIn("deploy/components/monitoring/dashboard.yaml").data["catalog-unpacker.json"]);
    const queries = panels.map(({ targets: [{ expr }] }, index) => ({ record: `panel_${index}`, expr }));
    await run("promtool", ["check", "rules", fileOf("rules.yaml", { groups: [{ name: "panels", rules: queries }] })]);
    const server = await startServe(["examples/catalog"]);
    onTestFinished(() => server.stop());
    const metrics = await (await fetch(`${server.url}/metrics`)).text();
    const named = new Set(
      JSON.stringify([queries, rules])
        .replaceAll("_bucket", "")
        .match(/catalog_unpacker_\w+/g),
    );
    expect([...named].filter((name) => !metrics.includes(`# TYPE ${name} `))).toEqual([
      "catalog_unpacker_olm_takeover_complete",
    ]);
  });

  test("the workflow publishes only after the checks, and actionlint finds nothing in it", async () => {
    const { jobs } = yamlIn(".github/workflows/release.yaml");
    expect(jobs[jobs.release.needs].steps).toContainEqual({ run: ".ci/run" });
    expect(await run("actionlint", [".github/workflows/release.yaml"], { cwd: root })).toBe("");
  });
});
