import { once } from "node:events";
import { createServer } from "node:https";
import { json } from "node:stream/consumers";
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from "vitest";
import { createCertificate } from "../support/certificate.ts";
import {
  apply,
  catalog,
  dumpClusterOnFailure,
  get,
  kubectl,
  NODE_IP,
  productImage,
  pullSecret,
  REGISTRY,
  runInPod,
  waitForCondition,
} from "../support/cluster.ts";
import { startGate } from "../support/gate.ts";
import { dockerConfig } from "../support/registry.ts";
import { waitFor } from "../support/wait.ts";

const ADMISSION = "admissionregistration.k8s.io/v1";
const JOB_CREATION = { apiGroups: ["batch"], apiVersions: ["v1"], operations: ["CREATE"], resources: ["jobs"] };

let gate;
beforeAll(async () => {
  gate = await startGate();
});
afterEach(async () => {
  gate.open();
  await kubectl(["delete", "catalogs,resourcequotas,mutatingwebhookconfigurations", "--all"]);
  await kubectl(["delete", "configmap/catalog-unpacker-jobs", "secret/extra", "--ignore-not-found"]);
  await waitFor(async () => (await get("jobs")).items.length === 0);
});
afterAll(() => gate.stop());
dumpClusterOnFailure();

const configureJobs = (settings) =>
  apply({
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: "catalog-unpacker-jobs" },
    data: { "jobs.yaml": JSON.stringify(settings) },
  });

async function create(name, fields) {
  const { source, digest } = await gate.push("jobs");
  Object.assign(source.image, fields);
  await apply(catalog(name, { source }));
  return digest;
}

/** Waits for the cause, and gives its message, which must not hold the Job's changing name. */
async function says(name, reason) {
  const { status } = await waitForCondition(name, "Ready", { status: "False", reason });
  const { message } = status.conditions.find(({ type }) => type === "Ready");
  expect(status.phase).toBe("Failing");
  expect(message).not.toContain(status.attempt.job);
  return message;
}

async function heldJob(pods = 1) {
  await waitFor(() => gate.waiting.size >= pods, { timeout: 60_000 });
  const { items } = await get("jobs");
  expect(items).toHaveLength(1);
  return items[0];
}

/** A real mutating webhook that answers each new Job with `answer`. */
async function admitJobsWith(answer) {
  const { ca, cert, key } = await createCertificate([NODE_IP]);
  let calls = 0;
  const server = createServer({ cert, key }, async (request, response) => {
    const { request: review, ...envelope } = await json(request);
    const patch = answer.patch && {
      patchType: "JSONPatch",
      patch: Buffer.from(JSON.stringify(answer.patch)).toString("base64"),
    };
    calls++;
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ ...envelope, response: { uid: review.uid, allowed: true, ...answer, ...patch } }));
  });
  onTestFinished(() => server.close().closeAllConnections());
  await once(server.listen(0, NODE_IP), "listening");
  const clientConfig = {
    url: `https://${NODE_IP}:${server.address().port}`,
    caBundle: Buffer.from(ca).toString("base64"),
  };
  const webhook = {
    name: "jobs.test.example",
    clientConfig,
    rules: [JOB_CREATION],
    sideEffects: "None",
    admissionReviewVersions: ["v1"],
  };
  await apply({
    apiVersion: ADMISSION,
    kind: "MutatingWebhookConfiguration",
    metadata: { name: "test" },
    webhooks: [webhook],
  });
  await waitFor(() =>
    kubectl(["create", "job", "probe", "--image=x", "--dry-run=server"])
      .catch(() => {})
      .then(() => calls > 0),
  );
}

test.each([
  ["ImagePullFailed", { image: `${REGISTRY}/absent:v1` }, `${REGISTRY}/absent:v1`],
  ["OutOfMemory", { resources: { limits: { memory: "12Mi" } } }, "resources.limits.memory"],
  ["OutOfMemory", { env: [{ name: "NODE_OPTIONS", value: "--max-old-space-size=5" }] }, "resources.limits.memory"],
  ["InvalidConfiguration", { nodeSelectr: {} }, "nodeSelectr"],
])("the status says %s for Jobs with %j, and fixed settings are enough", async (reason, settings, words) => {
  await configureJobs(settings);
  await create("broken");
  expect(await says("broken", reason)).toContain(words);
  await configureJobs({});
  await waitForCondition("broken", "Ready");
});

test("a lack of room is named only once it has outlasted the pods of Jobs that have just uploaded", async () => {
  await configureJobs({ resources: { requests: { cpu: "1000" } } });
  await create("cramped");
  expect(await says("cramped", "Unschedulable")).toContain("Insufficient cpu");
  const toldAt = Date.now();
  const { job } = (await get("catalog", "cramped")).status.attempt;
  const [pod] = (await get("pods", `--selector=job-name=${job}`)).items;
  expect(toldAt - Date.parse(pod.metadata.creationTimestamp)).toBeGreaterThanOrEqual(7000);
  await configureJobs({});
  await waitForCondition("cramped", "Ready");
});

test("a Job past its deadline is named and retried, and failed Jobs do not pile up", async () => {
  await configureJobs({ activeDeadlineSeconds: 2 });
  gate.close();
  await create("slow");
  const message = await says("slow", "DeadlineExceeded");
  await waitFor(async () => (await get("catalog", "slow")).status.attempt.failures >= 2);
  expect(await says("slow", "DeadlineExceeded")).toBe(message);
  await waitFor(async () => (await get("jobs")).items.length === 1);
  gate.open();
  await configureJobs({});
  await waitForCondition("slow", "Ready");
});

test("a quota that refuses the pod is named, and lifting it is enough", async () => {
  await apply({ apiVersion: "v1", kind: "ResourceQuota", metadata: { name: "tight" }, spec: { hard: { pods: "1" } } });
  await waitFor(async () => (await get("resourcequota", "tight")).status.used);
  await create("limited");
  expect(await says("limited", "JobRefused")).toContain("exceeded quota: tight");
  await kubectl(["delete", "resourcequota", "tight"]);
  await waitForCondition("limited", "Ready");
});

test("an admission policy that refuses the Job is named, and removing it is enough", async () => {
  await admitJobsWith({ allowed: false, status: { message: "no Jobs on Fridays" } });
  await create("refused");
  expect(await says("refused", "JobRefused")).toContain("no Jobs on Fridays");
  await kubectl(["delete", "mutatingwebhookconfigurations", "--all"]);
  await waitForCondition("refused", "Ready");
});

test("a Job that a webhook edits is left alone, and a Secret that it cannot mount is named until it exists", async () => {
  await admitJobsWith({
    patch: [
      { op: "add", path: "/spec/template/spec/volumes/-", value: { name: "extra", secret: { secretName: "extra" } } },
      {
        op: "add",
        path: "/spec/template/spec/containers/0/volumeMounts/-",
        value: { name: "extra", mountPath: "/extra" },
      },
    ],
  });
  await create("edited");
  expect(await says("edited", "MountFailed")).toContain('secret "extra" not found');
  const [{ metadata }] = (await get("jobs")).items;
  await apply({ apiVersion: "v1", kind: "Secret", metadata: { name: "extra" } });
  await waitForCondition("edited", "Ready");
  expect((await get("jobs")).items.map((job) => job.metadata.uid)).toEqual([metadata.uid]);
});

test("two pods of one Job store one revision", async () => {
  await admitJobsWith({
    patch: ["parallelism", "completions"].map((field) => ({ op: "add", path: `/spec/${field}`, value: 2 })),
  });
  gate.close();
  const digest = await create("twins");
  const job = await heldJob(2);
  gate.open();
  const { metadata, status } = await waitForCondition("twins", "Ready");
  await waitFor(async () => (await get("job", job.metadata.name)).status.succeeded === 2);
  const stored = await kubectl(["exec", "catalog-unpacker-0", "--", "ls", "/var/lib/catalog-unpacker/manifests"]);
  expect(stored.split("\n").filter((name) => name.startsWith(metadata.uid) && !name.endsWith(".copy"))).toHaveLength(1);
  expect([status.revision.digest, status.history]).toEqual([digest, undefined]);
});

test("a Job carries the settings and the pull secret but no secret value, and is made again when deleted", async () => {
  const name = `${"long-name.".repeat(25)}end`;
  const config = dockerConfig("registry.example", "user", "hunter2");
  const tolerations = [{ key: "batch", operator: "Exists" }];
  const pod = {
    tolerations,
    nodeSelector: { "kubernetes.io/os": "linux" },
    priorityClassName: "system-cluster-critical",
  };
  await configureJobs({ ...pod, labels: { team: "a" }, annotations: { note: "b" } });
  await apply(pullSecret("extra", config));
  gate.close();
  await create(name, { pullSecret: "extra" });

  const job = await heldJob();
  expect(job.spec.template).toMatchObject({
    metadata: { labels: { team: "a" }, annotations: { note: "b" } },
    spec: {
      ...pod,
      tolerations: expect.arrayContaining(pod.tolerations),
      automountServiceAccountToken: false,
      imagePullSecrets: [{ name: "extra" }],
      containers: [{ image: productImage() }],
    },
  });
  expect(JSON.stringify(job)).not.toContain(JSON.parse(config).auths["registry.example"].auth);

  await kubectl(["delete", "job", job.metadata.name]);
  await waitFor(async () => (await get("job", job.metadata.name)).metadata.uid !== job.metadata.uid);
  gate.open();
  await waitForCondition(name, "Ready");
});

const UPLOADER = `
  import { readFileSync } from "node:fs";
  import { request } from "node:https";

  const own = readFileSync("/var/run/catalog-unpacker/token", "utf8");
  const put = ([catalog, token]) => new Promise((resolve, reject) => {
    const headers = token ? { authorization: "Bearer " + (token === "own" ? own : token) } : {};
    const url = "https://catalog-unpacker.catalog-system.svc/uploads/" + catalog;
    request(url, { method: "PUT", ca: input.ca, headers, agent: false }, (response) => resolve(response.resume().statusCode))
      .on("error", reject).end("not a tar");
  });
  console.log(JSON.stringify(await Promise.all(input.tries.map(put))));
`;

test("the upload endpoint lets in only the pod of that Catalog's current Job", async () => {
  await create("other");
  const other = await waitForCondition("other", "Ready");
  await kubectl(["delete", "jobs", "--all"]);
  gate.close();
  await create("target");
  const job = await heldJob();
  const [pod] = (await get("pods", `--selector=job-name=${job.metadata.name}`)).items;
  const tokenOf = (account, ...flags) => kubectl(["create", "token", account, ...flags]);
  const boundTo = (name) => ["--bound-object-kind=Pod", `--bound-object-name=${name}`];
  const audience = "--audience=catalog-unpacker";
  const jobToken = await tokenOf("catalog-unpacker-job", audience, ...boundTo(pod.metadata.name));

  const tries = [
    ["target", undefined, 401],
    ["target", await tokenOf("catalog-unpacker-job", ...boundTo(pod.metadata.name)), 401],
    ["target", "own", 403],
    ["target", await tokenOf("catalog-unpacker-job", audience), 403],
    ["target", await tokenOf("catalog-unpacker", audience, ...boundTo("catalog-unpacker-0")), 403],
    ["other", jobToken, 403],
    // Let in, and refused only for what it sends.
    ["target", jobToken, 400],
  ];
  const answers = await runInPod(UPLOADER, { input: { tries, ca: other.status.caBundle } });
  expect(JSON.parse(answers)).toEqual(tries.map(([, , status]) => status));
  expect((await get("catalog", "target")).status.revision).toBeUndefined();
  gate.open();
  await waitForCondition("target", "Ready");
});
