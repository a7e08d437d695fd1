// The one-node cluster from inside, where `npm run test:e2e` runs the tests.
import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { afterEach } from "vitest";
import { productImage, writeKustomization } from "../../scripts/cluster/kustomization.js";
import { KUBECONFIG, NAMESPACE, NODE_IP, REGISTRY } from "../../scripts/cluster/places.js";
import { temporaryDirectory, withoutBundles } from "./catalogs.ts";
import { kubectl as anyKubectl } from "./kubectl.ts";
import { waitFor } from "./wait.ts";

export { NAMESPACE, NODE_IP, productImage, REGISTRY };

export const READERS_NAMESPACE = "readers";
const CONTROLLER = "statefulset/catalog-unpacker";
const TIMEOUT_MS = 120_000;

// Anywhere else, the node's address would be some other machine's.
if (process.env.KUBECONFIG !== KUBECONFIG || hostname() !== "node1") {
  throw new Error("These tests run inside the cluster; start them with `npm run test:e2e`");
}

/** kubectl as the cluster's admin, in the controller's namespace unless `args` name another. */
export const kubectl = (args, options) =>
  anyKubectl([`--namespace=${NAMESPACE}`, ...args], { ...options, env: { KUBECONFIG } });

/** `kubectl get`, parsed. */
export const get = async (...args) => JSON.parse(await kubectl(["get", ...args, "--output=json"]));

export async function apply(...objects) {
  for (const object of objects) {
    await kubectl(["apply", "-n", object.metadata.namespace ?? NAMESPACE, "-f", "-"], { input: object });
  }
}

export const catalog = (name, spec) => ({
  apiVersion: "catalogd.operatorframework.io/v1beta1",
  kind: "Catalog",
  metadata: { name },
  spec: withoutBundles(spec),
});

export const pullSecret = (name, dockerConfig) => ({
  apiVersion: "v1",
  kind: "Secret",
  type: "kubernetes.io/dockerconfigjson",
  metadata: { name },
  stringData: { ".dockerconfigjson": dockerConfig },
});

/** Waits until the Catalog's condition of this generation has the `expected` fields, and gives the Catalog. */
export function waitForCondition(name, type, expected = { status: "True" }, { timeout = TIMEOUT_MS } = {}) {
  const check = async () => {
    const found = await get("catalog", name);
    const condition = found.status?.conditions?.find((candidate) => candidate.type === type);
    const wanted = Object.entries({ observedGeneration: found.metadata.generation, ...expected });
    if (wanted.every(([field, value]) => condition?.[field] === value)) return found;
    throw new Error(`${type} of ${name} is ${JSON.stringify(condition)}`);
  };
  return waitFor(check, { timeout, interval: 250 });
}

export const waitForRollout = () => kubectl(["rollout", "status", CONTROLLER, `--timeout=${TIMEOUT_MS}ms`]);

/**
 * Replaces the install with deploy/overlays/OVERLAY, or with the default one, on empty volumes. `extra` holds more
 * kustomization fields, such as `patches`. A test file that calls this ends with `afterAll(() => install())`.
 */
export async function install(overlay, extra, checkout = ".") {
  const directory = temporaryDirectory();
  writeKustomization(directory, `${checkout}/deploy${overlay ? `/overlays/${overlay}` : ""}`, extra);
  await kubectl(["delete", "statefulsets,poddisruptionbudgets,networkpolicies", "--all", "--cascade=foreground"]);
  await kubectl(["delete", "persistentvolumeclaims", "--all"]);
  await kubectl(["apply", "-k", directory]);
  await waitForRollout();
}

function scriptPod(name, source, { serviceAccountName }) {
  const container = {
    name: "script",
    image: productImage(),
    command: ["node", "--input-type=module", "--eval", source.replaceAll("$", "$$$$")],
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ["ALL"] } },
    volumeMounts: [{ name: "token", mountPath: "/var/run/catalog-unpacker" }],
  };
  const token = { serviceAccountToken: { audience: "catalog-unpacker", path: "token" } };
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name, namespace: READERS_NAMESPACE },
    spec: {
      serviceAccountName,
      restartPolicy: "Never",
      terminationGracePeriodSeconds: 0,
      securityContext: { runAsNonRoot: true, runAsUser: 1_000_123, seccompProfile: { type: "RuntimeDefault" } },
      containers: [container],
      volumes: [{ name: "token", projected: { sources: [token] } }],
    },
  };
}

async function createReadersNamespace() {
  const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
  await apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: READERS_NAMESPACE, labels } });
  await waitFor(() => get("serviceaccount", "default", "-n", READERS_NAMESPACE));
}

/**
 * Starts an ES module in a restricted pod of another namespace. It sees `input` as a constant of that name, the
 * product's bundles in /app/dist, and a token for our audience in /var/run/catalog-unpacker/token.
 */
export async function startInPod(source, { input, serviceAccountName } = {}) {
  const name = `script-${randomBytes(4).toString("hex")}`;
  const pod = ["-n", READERS_NAMESPACE, `pod/${name}`];
  const logs = () => kubectl(["logs", ...pod]);
  const remove = () => kubectl(["delete", ...pod, "--ignore-not-found", "--wait=false"]);
  await createReadersNamespace();
  await apply(scriptPod(name, `const input = ${JSON.stringify(input)};\n${source}`, { serviceAccountName }));

  /** Waits for the script to end, removes its pod and gives what it printed; throws that if it failed. */
  async function output({ timeout = TIMEOUT_MS } = {}) {
    const ended = async () => (await get(...pod)).status.containerStatuses?.[0].state.terminated;
    const { exitCode } = await waitFor(ended, { timeout, interval: 250 });
    const printed = await logs();
    await remove();
    if (exitCode !== 0) throw new Error(`The script in the pod exited with ${exitCode}:\n${String(printed)}`);
    return printed;
  }
  return { name, logs, output, remove };
}

export const runInPod = async (source, options) => (await startInPod(source, options)).output();

/** Call once in a test file: prints the cluster's state and our pods' logs after each test that fails. */
export function dumpClusterOnFailure() {
  const views = [
    ["get", "catalogs", "--output=yaml"],
    ["get", "jobs,pods,persistentvolumeclaims", "--all-namespaces"],
    ["events", "--all-namespaces"],
    ["logs", "--selector=app.kubernetes.io/name=catalog-unpacker", "--prefix", "--tail=100", "--ignore-errors"],
  ];
  afterEach(async ({ task }) => {
    if (task.result?.state !== "fail") return;
    for (const args of views) {
      const text = await kubectl(args).catch((error) => error.message);
      console.error(`$ kubectl ${args.join(" ")}\n${text.split("\n").slice(-200).join("\n")}`);
    }
  });
}
