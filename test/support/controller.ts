// The real controller against a real API server, with the shipped RBAC. There is no node, so Jobs are child processes.
import { resolve } from "node:path";
import { Agent, fetch } from "undici";
import { temporaryDirectory, withoutBundles } from "./catalogs.ts";
import { startCli } from "./process.ts";
import { freePort, waitFor } from "./wait.ts";

export const NAMESPACE = "catalog-system";
export const CATALOGS = "/apis/catalogd.operatorframework.io/v1beta1/catalogs";
export const CONTROLLER_USER = `system:serviceaccount:${NAMESPACE}:catalog-unpacker`;

/** Applies a folder of this repository, `deploy` unless another is named. */
export async function installManifests(api, folder = "deploy") {
  await api.kubectl(["apply", "-k", resolve(import.meta.dirname, "../..", folder)]);
  await waitFor(async () => (await api.request("GET", CATALOGS)).status === 200);
}

/** Resolves once it is ready. To restart one, pass its `dataDir` and `port` again. */
export async function startController(api, options = {}) {
  const { args = [], dataDir = temporaryDirectory(), namespace = NAMESPACE, env } = options;
  const [port, probePort] = [options.port ?? (await freePort()), await freePort()];
  const kubeconfig = options.kubeconfig ?? api.kubeconfigFor(await api.tokenFor(namespace, "catalog-unpacker"));
  const flags = [`--kubeconfig=${kubeconfig}`, `--namespace=${namespace}`, `--data-dir=${dataDir}`];
  const addresses = [`--listen=127.0.0.1:${port}`, `--probe-listen=127.0.0.1:${probePort}`];
  const running = startCli(["controller", ...flags, ...addresses, ...args], {
    env: { TMPDIR: temporaryDirectory(), ...env },
  });
  const url = `https://127.0.0.1:${port}`;
  const probe = (path) => fetch(`http://127.0.0.1:${probePort}${path}`);
  await running.until(async () => (await probe("/readyz")).ok);

  /** A request over TLS, trusting `ca` or else the CA in the controller's Secret. */
  async function read(path, { ca, ...init } = {}) {
    const secret = `/api/v1/namespaces/${namespace}/secrets/catalog-unpacker-tls`;
    const trusted = ca ?? Buffer.from((await api.request("GET", secret)).body.data["ca.crt"], "base64");
    return fetch(new URL(path, url), { ...init, dispatcher: new Agent({ connect: { ca: trusted }, pipelining: 0 }) });
  }
  return Object.assign(running, { url, port, dataDir, probe, read });
}

/** Catalogs on an API server. */
export function catalogsOn(api) {
  const ok = ({ status, body }) => {
    if (status >= 300) throw new Error(body.message);
    return body;
  };
  const get = async (name) => ok(await api.request("GET", `${CATALOGS}/${name}`));
  return {
    get,
    async create(name, spec) {
      const object = {
        apiVersion: "catalogd.operatorframework.io/v1beta1",
        kind: "Catalog",
        metadata: { name },
        spec: withoutBundles(spec),
      };
      return ok(await api.request("POST", CATALOGS, object));
    },
    patch: async (name, patch) => ok(await api.request("PATCH", `${CATALOGS}/${name}`, patch)),
    remove: async (name) => ok(await api.request("DELETE", `${CATALOGS}/${name}`)),

    /** Waits for a status of this generation that passes `check(status, conditionsByType)`, and gives it. */
    until: (name, check = (_, { Ready }) => Ready.status === "True") =>
      waitFor(
        async () => {
          const { metadata, status } = await get(name);
          const conditions = Object.fromEntries((status.conditions ?? []).map((item) => [item.type, item]));
          if (status.observedGeneration === metadata.generation && check(status, conditions)) return status;
          throw new Error(`The status of ${name} is ${JSON.stringify(status, null, 1)}`);
        },
        { timeout: 60_000 },
      ),
  };
}

/** Creates or replaces a Secret or a ConfigMap in the controller's namespace. */
export async function putObject(api, kind, name, fields, namespace = NAMESPACE) {
  const path = `/api/v1/namespaces/${namespace}/${kind.toLowerCase()}s`;
  const object = { metadata: { name }, ...fields };
  let answer = await api.request("POST", path, object);
  if (answer.status === 409) answer = await api.request("PUT", `${path}/${name}`, object);
  if (answer.status >= 300) throw new Error(answer.body.message);
}
