// A catalogd that the user has built, as a bare process on the node. It has the methods of Cluster that are compared.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { get } from "node:https";
import { join } from "node:path";
import { KubeConfig, KubernetesObjectApi } from "@kubernetes/client-node";
import { temporaryDirectory } from "../test/support/catalogs.ts";
import { createCertificate } from "../test/support/certificate.ts";
import { kubectl, REGISTRY } from "../test/support/cluster.ts";
import { clusterCatalog } from "../test/support/olm.ts";
import { CLUSTER_CATALOG_CRD } from "../test/support/olm-crd.ts";
import { waitFor } from "../test/support/wait.ts";
import { execute, peakMiBOf, requireDigest, timed } from "./measure.js";

const ADDRESS = "127.0.0.1:18443";

export class Catalogd {
  #program;
  #api;
  #running;

  constructor(program) {
    this.#program = program;
    const config = new KubeConfig();
    config.loadFromDefault();
    this.#api = KubernetesObjectApi.makeApiClient(config);
  }

  async start() {
    const home = temporaryDirectory();
    const { ca, cert, key } = await createCertificate(["127.0.0.1"]);
    for (const folder of [".config/containers", "cache"]) mkdirSync(join(home, folder), { recursive: true });
    const files = {
      cert,
      key,
      ".config/containers/registries.conf": `[[registry]]\nlocation = "${REGISTRY}"\ninsecure = true\n`,
    };
    for (const [name, text] of Object.entries(files)) writeFileSync(join(home, name), text);
    await kubectl(["apply", "-f", "-"], { input: CLUSTER_CATALOG_CRD });
    await waitFor(() => kubectl(["get", "clustercatalogs", "--output=json"]));
    const flags = {
      "tls-cert": "cert",
      "tls-key": "key",
      "cache-dir": join(home, "cache"),
      "system-namespace": "default",
      "catalogs-server-addr": ADDRESS,
      "metrics-bind-address": "127.0.0.1:17443",
      "health-probe-bind-address": "127.0.0.1:18081",
      "feature-gates": "APIV1MetasHandler=true",
    };
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    // It reads the name of its service account from a pod's token, so it gets one in a /run of its own.
    const TOKEN = await kubectl(["create", "token", "default", "--namespace=default"]);
    const folder = "/run/secrets/kubernetes.io/serviceaccount";
    const script = `mount -t tmpfs tmpfs /run && mkdir -p ${folder} && printf %s "$TOKEN" >${folder}/token && exec "$@"`;
    const env = { HOME: home, KUBECONFIG: process.env.KUBECONFIG, PATH: process.env.PATH, TOKEN };
    const command = ["--mount", "sh", "-c", script, "sh", this.#program, ...args];
    this.#running = { ca, home, child: spawn("unshare", command, { cwd: home, env, stdio: "ignore" }) };
    await waitFor(async () => (await fetch("http://127.0.0.1:18081/readyz")).ok);
  }

  async stop() {
    await kubectl(["delete", "clustercatalogs", "--all"]);
    this.#running.child.kill();
    await once(this.#running.child, "exit");
    await kubectl(["delete", "crd", CLUSTER_CATALOG_CRD.metadata.name]);
  }

  createCatalog(name, { ref }) {
    return this.#timeToServing(() => this.#api.create(clusterCatalog(name, { ref })));
  }

  updateCatalog(name, { ref }) {
    return this.#timeToServing(() =>
      this.#api.patch(clusterCatalog(name, { ref }), ...Array(4), "application/merge-patch+json"),
    );
  }

  #timeToServing(write) {
    return timed(async () => {
      const written = await write();
      const isServing = ({ type, status, observedGeneration }) =>
        type === "Serving" && status === "True" && observedGeneration === written.metadata.generation;
      await waitFor(async () => (await this.#api.read(written)).status?.conditions?.some(isServing), {
        timeout: 300_000,
      });
    });
  }

  urlOf(name, route) {
    return `https://${ADDRESS}/catalogs/${name}/api/v1/${route}`;
  }

  async requireServed(name, { sha256 }) {
    const [response] = await once(get(this.urlOf(name, "all"), { ca: this.#running.ca }), "response");
    await requireDigest(response, sha256, "What catalogd serves");
  }

  async diskBytes() {
    return Number.parseInt(await execute("du", ["-s", "--block-size=1", join(this.#running.home, "cache")]), 10);
  }

  serverPeakMiB() {
    return peakMiBOf(this.#running.child.pid);
  }
}
