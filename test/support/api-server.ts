// A real etcd and kube-apiserver on loopback, with RBAC and service account tokens. There is no node, so no pod runs.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Agent, request as send } from "undici";
import { temporaryDirectory } from "./catalogs.ts";
import { startDaemon } from "./daemon.ts";
import { kubectl } from "./kubectl.ts";
import { freePort, waitFor } from "./wait.ts";

/** For `describe.skipIf(!hasTools(...API_SERVER_TOOLS))`. */
export const API_SERVER_TOOLS = ["etcd", "kube-apiserver", "kubectl"];

const AUDIT_POLICY = {
  apiVersion: "audit.k8s.io/v1",
  kind: "Policy",
  omitStages: ["RequestReceived"],
  rules: [
    { level: "None", users: ["system:apiserver"] },
    { level: "Metadata", verbs: ["create", "update", "patch", "delete", "deletecollection"] },
  ],
};

async function startEtcd(directory) {
  const url = `http://127.0.0.1:${await freePort()}`;
  const peer = `http://127.0.0.1:${await freePort()}`;
  const flags = [
    "--data-dir=etcd",
    `--listen-client-urls=${url}`,
    `--advertise-client-urls=${url}`,
    `--listen-peer-urls=${peer}`,
    `--initial-advertise-peer-urls=${peer}`,
    `--initial-cluster=default=${peer}`,
    "--unsafe-no-fsync",
    "--heartbeat-interval=20",
    "--election-timeout=200",
  ];
  const daemon = startDaemon("etcd", flags, directory);
  await daemon.ready(async () => (await fetch(`${url}/health`)).ok);
  return { url, stop: () => daemon.stop() };
}

function prepareServer(directory, { port, etcdURL, adminToken }) {
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  writeFileSync(join(directory, "tokens.key"), privateKey.export({ type: "sec1", format: "pem" }));
  writeFileSync(join(directory, "tokens.csv"), `${adminToken},admin,admin,system:masters\n`);
  writeFileSync(join(directory, "audit-policy.json"), JSON.stringify(AUDIT_POLICY));
  return [
    `--etcd-servers=${etcdURL}`,
    `--secure-port=${port}`,
    "--bind-address=127.0.0.1",
    "--advertise-address=127.0.0.1",
    "--endpoint-reconciler-type=none",
    "--cert-dir=.",
    "--token-auth-file=tokens.csv",
    "--authorization-mode=RBAC",
    // OpenShift enables this one, so our RBAC has to satisfy it.
    "--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
    "--service-cluster-ip-range=10.96.0.0/16",
    "--service-account-issuer=https://kubernetes.default.svc",
    "--service-account-key-file=tokens.key",
    "--service-account-signing-key-file=tokens.key",
    "--audit-policy-file=audit-policy.json",
    "--audit-log-path=audit.log",
    "--enable-priority-and-fairness=false",
    "--profiling=false",
  ];
}

function writeKubeconfig({ directory, url, ca }, token, namespace) {
  const path = join(directory, `kubeconfig-${randomUUID()}`);
  const cluster = { server: url, "certificate-authority-data": Buffer.from(ca).toString("base64") };
  const config = {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "test", cluster }],
    users: [{ name: "test", user: { token } }],
    contexts: [{ name: "test", context: { cluster: "test", user: "test", namespace } }],
    "current-context": "test",
  };
  writeFileSync(path, JSON.stringify(config), { mode: 0o600 });
  return path;
}

function readWrites(directory) {
  const lines = readFileSync(join(directory, "audit.log"), "utf8").split("\n").slice(0, -1);
  return lines.map((line) => {
    const { user, verb, objectRef, responseStatus } = JSON.parse(line);
    return { user: user.username, verb, ...objectRef, status: responseStatus?.code };
  });
}

/**
 * `flags` go to kube-apiserver. `controllers` names those of kube-controller-manager to run as well, such as
 * `["job", "garbagecollector", "serviceaccount"]`; without the last, create a pod's service account yourself.
 */
export async function startApiServer({ flags = [], controllers = [] } = {}) {
  const directory = temporaryDirectory();
  const adminToken = randomUUID();
  const etcd = await startEtcd(directory);
  const port = await freePort();
  const serverFlags = [...prepareServer(directory, { port, etcdURL: etcd.url, adminToken }), ...flags];
  let server;
  let manager;
  let dispatcher;

  const api = {
    url: `https://127.0.0.1:${port}`,
    token: adminToken,

    /** Resolves to `{status, body}` whatever the status. A PATCH is a merge patch unless `contentType` says otherwise. */
    async request(method, path, body, { token = adminToken, contentType, headers } = {}) {
      const type = contentType ?? (method === "PATCH" ? "application/merge-patch+json" : "application/json");
      const response = await send(api.url + path, {
        method,
        dispatcher,
        headers: { authorization: `Bearer ${token}`, "content-type": type, ...headers },
        body: typeof body === "object" ? JSON.stringify(body) : body,
      });
      const isJSON = response.headers["content-type"]?.includes("json");
      return { status: response.statusCode, body: await (isJSON ? response.body.json() : response.body.text()) };
    },

    kubectl: (args, options) =>
      kubectl(args, { ...options, env: { KUBECONFIG: api.kubeconfig, KUBECACHEDIR: join(directory, "cache") } }),

    kubeconfigFor: (token, namespace) => writeKubeconfig({ directory, url: api.url, ca: api.ca }, token, namespace),

    /** A token of an existing service account, for the API server unless `audience` is given, bound to `pod` if named. */
    async tokenFor(namespace, serviceAccount, { audience, pod } = {}) {
      const spec = {
        audiences: audience && [audience],
        boundObjectRef: pod && { apiVersion: "v1", kind: "Pod", name: pod },
      };
      const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${serviceAccount}/token`;
      const { status, body } = await api.request("POST", path, { spec });
      if (status !== 201) throw new Error(`No token for ${namespace}/${serviceAccount}: ${body.message}`);
      return body.status.token;
    },

    /** Every write so far, refused ones too, as `{user, verb, resource, subresource, namespace, name, status}`. */
    writes: (user) => readWrites(directory).filter((write) => !user || write.user === user),

    /** Starts the server again after `stopServer`, with the same address, certificate and data. */
    async startServer() {
      server = startDaemon("kube-apiserver", serverFlags, directory);
      await server.ready(async () => {
        api.ca = readFileSync(join(directory, "apiserver.crt"), "utf8");
        await dispatcher?.close();
        dispatcher = new Agent({ connect: { ca: api.ca } });
        return (await api.request("GET", "/readyz")).status === 200;
      });
      await waitFor(async () => (await api.request("GET", "/api/v1/namespaces/default")).status === 200);
    },

    stopServer: async () => server?.stop(),

    async restart() {
      await api.stopServer();
      await api.startServer();
    },

    async stop() {
      await Promise.all([manager?.stop(), api.stopServer(), etcd.stop(), dispatcher?.destroy()]);
    },
  };

  try {
    await api.startServer();
    api.kubeconfig = api.kubeconfigFor(adminToken);
    if (controllers.length > 0) {
      const common = [`--kubeconfig=${api.kubeconfig}`, "--leader-elect=false", "--secure-port=0"];
      manager = startDaemon("kube-controller-manager", [...common, `--controllers=${controllers.join()}`], directory);
    }
    return api;
  } catch (error) {
    await api.stop();
    throw error;
  }
}
