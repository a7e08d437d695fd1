import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { API_SERVER_TOOLS, startApiServer } from "../../support/api-server.ts";
import { digestOf, packageLines } from "../../support/catalogs.ts";
import {
  CONTROLLER_USER,
  catalogsOn,
  installManifests,
  NAMESPACE,
  putObject,
  startController,
} from "../../support/controller.ts";
import { dockerConfig, startRegistry } from "../../support/registry.ts";
import { hasTools } from "../../support/tools.ts";
import { waitFor } from "../../support/wait.ts";

const pullSecret = (config) => ({
  type: "kubernetes.io/dockerconfigjson",
  stringData: { ".dockerconfigjson": config },
});

const TOOLS = [...API_SERVER_TOOLS, "docker-registry", "htpasswd"];

describe.skipIf(!hasTools(...TOOLS))("the controller on an API server", () => {
  let api, catalogs, registry, controller;
  const push = (name, content) => registry.push(`${name}:v1`, { layers: [{ "configs/c.json": content }] });
  const image = (name, fields) => ({
    source: {
      type: "image",
      image: { ref: `${registry.host}/${name}:v1`, plainHTTP: true, pullSecret: "pull", ...fields },
    },
  });
  const writes = () => api.writes(CONTROLLER_USER).filter(({ resource }) => resource !== "leases");
  const refusal = (source) =>
    catalogs.create("refused", { source }).then(
      () => "accepted",
      (error) => error.message,
    );

  beforeAll(async () => {
    [api, registry] = await Promise.all([startApiServer(), startRegistry({ password: "sésame:open" })]);
    catalogs = catalogsOn(api);
    await installManifests(api);
    await putObject(api, "Secret", "pull", pullSecret(registry.dockerConfig));
    await api.kubectl([
      "create",
      "role",
      "global",
      "--verb=list,watch",
      "--resource=secrets",
      "--resource-name=global",
    ]);
    await api.kubectl(["create", "rolebinding", "global", "--role=global", `--user=${CONTROLLER_USER}`]);
    controller = await startController(api, { args: ["--global-pull-secret=default/global"] });
  });
  afterAll(() => Promise.all([controller?.stop(), registry?.stop(), api?.stop()]));

  const ref = "registry.example/catalog:v1";
  const git = { repository: "https://git.example/c.git", ref: { branch: "main" } };
  test.each([
    ["no type", { image: { ref } }, "spec.source.type: Required value"],
    ["an unknown type", { type: "ftp" }, 'Unsupported value: "ftp": supported values: "image"'],
    ["a type without its member", { type: "image" }, "image is required when type is image"],
    ["a type with another member", { type: "image", git }, "git must not be set unless type is git"],
    ["two members", { type: "image", image: { ref }, git }, "a Catalog has exactly one source"],
    ["a ref with no registry", { type: "image", image: { ref: "catalog:v1" } }, "must name a registry"],
    ["a ref with no tag", { type: "image", image: { ref: "registry.example/catalog" } }, "a tag or a digest"],
    [
      "a poll interval on a digest",
      { type: "image", image: { ref: `r.example/c@${digestOf("")}`, pollInterval: "1m" } },
      "pollInterval cannot be used with a digest",
    ],
    ["a poll interval with no unit", { type: "image", image: { ref, pollInterval: "10" } }, "must be a duration"],
  ])("the API server refuses %s in a sentence", async (_, source, sentence) => {
    expect(await refusal(source)).toContain(sentence);
  });

  test("kubectl waits for, lists and describes a Catalog, and its content is read over TLS with the published CA", async () => {
    await push("shown", packageLines("a"));
    const created = await catalogs.create("shown", { ...image("shown"), readAccess: "Open" });
    expect(created.status).toEqual({ observedGeneration: -1 });
    await api.kubectl(["wait", "--for=condition=Ready", "catalog/shown", "--timeout=60s"]);
    expect(await api.kubectl(["get", "catalogs", "shown"])).toMatch(
      /READY +PHASE +PACKAGES +REVISION +HELD +HARMED +AGE\nshown +True +Unpacked +1 +[0-9a-f]{12} /,
    );
    for (const event of [/Normal +Unpacking .* in Job shown-/, /Normal +Published .* 1 package, 1 bundle/]) {
      await waitFor(async () => event.test(await api.kubectl(["describe", "catalog", "shown"])));
    }

    const { contentURL, caBundle } = await catalogs.until("shown");
    expect(await (await controller.read(contentURL, { ca: caBundle })).text()).toBe(packageLines("a"));
    const published = await api.request("GET", `/api/v1/namespaces/${NAMESPACE}/configmaps/catalog-unpacker-ca`);
    expect(published.body.data["ca.crt"]).toBe(caBundle);

    const metrics = await (await controller.probe("/metrics")).text();
    expect(metrics).toContain('catalog_unpacker_catalog_ready{catalog="shown"} 1');
    expect(metrics).toMatch(/catalog_unpacker_unpack_duration_seconds_count [1-9]/);
    const alerts = await api.kubectl(["kustomize", "deploy/overlays/monitoring"]);
    // The takeover's gauge exists only under --olm.
    for (const [name] of alerts.matchAll(/catalog_unpacker_(?!olm_takeover)\w+/g))
      expect(metrics).toContain(`# TYPE ${name.replace(/_bucket$/, "")} `);
    expect(
      controller.stderr
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line)),
    ).toContainEqual(expect.objectContaining({ catalog: "shown", reason: "Published" }));

    await catalogs.remove("shown");
    await waitFor(async () => (await controller.read(contentURL)).status === 404);
  });

  test("an unchanged poll is one HEAD and no write, and a moved tag is followed", async () => {
    await push("polled", packageLines("a"));
    await catalogs.create("polled", image("polled", { pollInterval: "1s" }));
    await catalogs.until("polled");
    const { resourceVersion } = (await catalogs.get("polled")).metadata;
    const before = (await registry.requests()).length;
    const since = async () => (await registry.requests()).slice(before);
    await waitFor(async () => (await since()).length >= 3);
    for (const request of await since())
      expect(request).toEqual({ method: "HEAD", path: "/v2/polled/manifests/v1", status: 200 });
    expect((await catalogs.get("polled")).metadata.resourceVersion).toBe(resourceVersion);

    const moved = await push("polled", packageLines("b"));
    const status = await catalogs.until("polled", ({ revision }) => revision.digest === digestOf(packageLines("b")));
    expect(status.resolvedSource.image.ref).toBe(`${registry.host}/polled@${moved}`);
    await catalogs.remove("polled");
  });

  test("a missing, a malformed, a non-matching and a wrong Secret are each named, and the right one is taken up", async () => {
    await push("private", packageLines("a"));
    await catalogs.create("private", image("private", { pullSecret: "late" }));
    const says = (words) =>
      catalogs.until("private", (_, { Ready }) => Ready.reason === "Unauthorized" && words.test(Ready.message));
    const putSecret = (config) => putObject(api, "Secret", "late", { stringData: { ".dockerconfigjson": config } });
    await says(/Secret "late" does not exist/);
    await putSecret("{");
    await says(/Secret "late".*JSON/);
    await putSecret(dockerConfig("other.example", "u", "p"));
    await says(/other\.example/);
    await putSecret(dockerConfig(registry.host, "user", "hunter2"));
    expect(JSON.stringify(await says(/refused.*Secret "late"/))).not.toContain("hunter2");
    await putSecret(registry.dockerConfig);
    await catalogs.until("private");
  });

  test("the global pull secret is copied, used, and removed with its original", async () => {
    await push("global", packageLines("a"));
    await catalogs.create("global", image("global", { pullSecret: undefined }));
    await catalogs.until("global", (_, { Ready }) => Ready.reason === "Unauthorized");
    await putObject(api, "Secret", "global", pullSecret(dockerConfig("other.example", "u", "p")), "default");
    await catalogs.until("global", (_, { Ready }) => Ready.message.includes("other.example"));
    await putObject(api, "Secret", "global", pullSecret(registry.dockerConfig), "default");
    const refused = await controller.read((await catalogs.until("global")).contentURL);
    expect([refused.status, await refused.text()]).toEqual([
      401,
      expect.stringMatching(/fetched with credentials.*catalog-unpacker-reader/),
    ]);
    await api.kubectl(["delete", "secret", "global"]);
    const copy = `/api/v1/namespaces/${NAMESPACE}/secrets/catalog-unpacker-global-pull-secret`;
    await waitFor(async () => (await api.request("GET", copy)).status === 404);
    // Credentials that change start no work by themselves.
    expect((await catalogs.until("global")).attempt.failure).toBeUndefined();
    await catalogs.patch("global", { metadata: { annotations: { "catalogd.operatorframework.io/refresh": "1" } } });
    await catalogs.until(
      "global",
      (_, { Ready, Serving }) => Ready.reason === "Unauthorized" && Serving.status === "True",
    );
  });

  test("the service account's pull secrets are tried last", async () => {
    await push("account", packageLines("a"));
    await catalogs.create("account", image("account", { pullSecret: undefined }));
    await catalogs.until("account", (_, { Ready }) => Ready.reason === "Unauthorized");
    const path = `/api/v1/namespaces/${NAMESPACE}/serviceaccounts/catalog-unpacker-job`;
    await api.request("PATCH", path, { imagePullSecrets: [{ name: "pull" }] });
    await catalogs.until("account");
  });

  test("a Catalog cannot name the controller's own keys", async () => {
    const http = { url: `${registry.url}/v2/`, authSecret: "catalog-unpacker-tls" };
    await catalogs.create("thief", { source: { type: "http", http } });
    await catalogs.until("thief", (_, { Stalled }) => Stalled?.message.includes("which a source may not use"));
  });

  test("a catalog that took a pull secret needs a token of our audience that may get its content", async () => {
    await push("protected", packageLines("a"));
    await catalogs.create("protected", image("protected"));
    const { contentURL } = await catalogs.until("protected");
    for (const name of ["reader", "stranger"]) await api.kubectl(["create", "serviceaccount", name]);
    await api.kubectl([
      "create",
      "clusterrolebinding",
      "reader",
      "--clusterrole=catalog-unpacker-reader",
      "--serviceaccount=default:reader",
    ]);
    const statusWith = async (name, audience) => {
      const headers = { authorization: `Bearer ${await api.tokenFor("default", name, { audience })}` };
      return (await controller.read(contentURL, { headers })).status;
    };
    expect((await controller.read(contentURL)).status).toBe(401);
    expect(await statusWith("reader", undefined)).toBe(401);
    expect(await statusWith("stranger", "catalog-unpacker")).toBe(403);
    expect(await statusWith("reader", "catalog-unpacker")).toBe(200);

    const mint = ["create", "token", "catalog-unpacker-content", "-n", NAMESPACE, "--audience=catalog-unpacker"];
    const token = (await api.kubectl([...mint, "--as=system:serviceaccount:default:reader"])).trim();
    expect((await controller.read(contentURL, { headers: { "x-catalog-token": token } })).status).toBe(200);
    await expect(api.kubectl([...mint, "--as=system:serviceaccount:default:stranger"])).rejects.toThrow("forbidden");
  });

  test("a deleted TLS Secret is made again, and the new CA is served and published without a restart", async () => {
    const before = await catalogs.until("private");
    await api.kubectl(["delete", "secret", "catalog-unpacker-tls", "-n", NAMESPACE]);
    const { caBundle, contentURL } = await catalogs.until("private", (status) => status.caBundle !== before.caBundle);
    expect((await controller.read(new URL("/catalogs", contentURL), { ca: caBundle })).status).toBe(200);
  });

  test("the shipped RBAC allows no log, no Secret elsewhere and no spec, and gives Jobs nothing", async () => {
    const can = (user, ...args) =>
      api.kubectl(["auth", "can-i", ...args, `--as=${user}`]).then(
        () => true,
        () => false,
      );
    expect(await can(CONTROLLER_USER, "list", "secrets", "-n", NAMESPACE)).toBe(true);
    expect(await can(CONTROLLER_USER, "get", "pods", "--subresource=log", "-n", NAMESPACE)).toBe(false);
    expect(await can(CONTROLLER_USER, "list", "secrets", "-n", "kube-system")).toBe(false);
    expect(await can(CONTROLLER_USER, "update", "catalogs")).toBe(false);
    expect(await can(`${CONTROLLER_USER}-job`, "get", "secrets", "-n", NAMESPACE)).toBe(false);
    expect(writes().filter(({ status }) => status === 403)).toEqual([]);
  });

  test.each(["ha", "ephemeral", "openshift", "network-policy"])(
    "the %s overlay is valid and meets the restricted level",
    async (name) => {
      const manifests = await api.kubectl(["kustomize", `deploy/overlays/${name}`]);
      const input = manifests.replace(
        /(kind: StatefulSet\nmetadata:[^]*?name: )catalog-unpacker\n {2}namespace/,
        "$1dry-run\n  namespace",
      );
      const applied = await api.kubectl(["apply", "--dry-run=server", "--warnings-as-errors", "-f", "-"], { input });
      expect(applied).toContain("statefulset.apps/dry-run created");
    },
  );
});
