// What is timed goes straight to the API server, because starting kubectl takes a tenth of a small unpack.
import { EventEmitter, on, once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { get as httpsGet } from "node:https";
import { createInterface } from "node:readline";
import { KubeConfig, KubernetesObjectApi } from "@kubernetes/client-node";
import { catalog, get, install, kubectl, waitForRollout } from "../test/support/cluster.ts";
import { waitFor } from "../test/support/wait.ts";
import { execute, peakMiBOf, requireDigest, timed } from "./measure.js";

const CATALOGS = "/apis/catalogd.operatorframework.io/v1beta1/catalogs";
// Without a version, the API server refuses the watch whenever its cache is behind etcd.
const WATCH = `${CATALOGS}?watch=true&resourceVersion=0&timeoutSeconds=86400`;
const POD = "catalog-unpacker-0";
const PORT = 8443;
const OURS = "catalog-unpacker-bench";
const READY_TIMEOUT_MS = 600_000;

export class Cluster {
  #api;
  #changes = new EventEmitter().setMaxListeners(0);
  #trust;
  /** The controller's `pid` and `ip`. */
  server;

  /** Restarts the controller, so that its peak memory is that of this run. */
  static async open() {
    const cluster = new Cluster();
    await cluster.clear();
    await kubectl(["delete", "pod", POD]);
    await waitFor(() => kubectl(["wait", "--for=condition=Ready", `pod/${POD}`]), { timeout: 120_000 });
    await waitForRollout();
    await cluster.#locate();
    await cluster.#connect();
    return cluster;
  }

  /** Starts anew on an empty volume, with this checkout's image or with another. */
  async reinstall(image) {
    await this.clear();
    await install(undefined, image && { images: [image] });
    await this.#locate();
  }

  async #locate() {
    this.server = { pid: controllerPid(), ip: (await get("pod", POD)).status.podIP };
  }

  /** What the controller's pod has received from the network so far. */
  receivedBytes() {
    return Number(/eth0:\s*(\d+)/.exec(readFileSync(`/proc/${this.server.pid}/net/dev`, "utf8"))[1]);
  }

  async diskBytes() {
    return Number.parseInt(
      await execute("du", ["-s", "--block-size=1", `/proc/${this.server.pid}/root/var/lib/catalog-unpacker`]),
      10,
    );
  }

  async #connect() {
    const config = new KubeConfig();
    config.loadFromDefault();
    this.#api = KubernetesObjectApi.makeApiClient(config);
    // The library's Watch drops a connection that is silent for 30 seconds, as this one is during a large unpack.
    const options = {};
    await config.applyToHTTPSOptions(options);
    const [response] = await once(httpsGet(config.getCurrentCluster().server + WATCH, options), "response");
    createInterface(response).on("line", (line) => {
      const { type, object } = JSON.parse(line);
      if (type === "ERROR") throw new Error(`The watch of Catalogs broke: ${object.message}`);
      this.#changes.emit(object.metadata.name, object);
    });
  }

  create(object) {
    return this.#api.create({ ...object, metadata: { ...object.metadata, labels: { [OURS]: "true" } } });
  }

  /** Creates a Catalog of this image, and gives the seconds until it is Ready. */
  createCatalog(name, { ref, sha256, packages }) {
    const spec = { source: { type: "image", image: { ref, plainHTTP: true } }, packages, validation: "Strict" };
    return this.#timeToReady(name, sha256, () => this.create(catalog(name, spec)));
  }

  updateCatalog(name, { ref, sha256 }) {
    const patch = catalog(name, { source: { image: { ref } } });
    const none = Array.from({ length: 4 });
    return this.#timeToReady(name, sha256, () => this.#api.patch(patch, ...none, "application/merge-patch+json"));
  }

  async #timeToReady(name, sha256, write) {
    const changes = on(this.#changes, name, { signal: AbortSignal.timeout(READY_TIMEOUT_MS) });
    const seconds = await timed(async () => {
      const { uid, generation } = (await write()).metadata;
      for await (const [{ metadata, status }] of changes) {
        const ready = status?.conditions?.find(({ type }) => type === "Ready");
        if (metadata.uid !== uid || ready?.observedGeneration !== generation) continue;
        // On a small node, a hundred Catalogs may wait for room.
        if (status.phase === "Failing" && ready.reason !== "Unschedulable")
          throw new Error(`Catalog ${name} failed: ${ready.message}`);
        if (ready.status !== "True") continue;
        if (status.revision.digest !== `sha256:${sha256}`) throw new Error(`Catalog ${name} has the wrong digest`);
        this.#trust = { ca: status.caBundle, servername: new URL(status.contentURL).hostname };
        return;
      }
    });
    // This watch may hear of a status a moment before the server does.
    const head = async () => (await this.read(name, "all", { method: "HEAD" })).resume().headers;
    await waitFor(async () => (await head())["x-catalog-revision"] === `sha256:${sha256}`, { interval: 5 });
    return seconds;
  }

  /** One whole round: the `seconds` to Ready, and the Job's figures. It checks what is served, and leaves nothing. */
  async unpackOnce(image) {
    const name = "bench";
    const seconds = await this.createCatalog(name, image);
    const job = await this.jobOf(name);
    await this.requireServed(name, image);
    await this.remove("catalog", name);
    return { seconds, ...job };
  }

  /** The Job's `peakMiB`, and the times between which it uploaded. */
  async jobOf(name) {
    const { job } = (await get("catalog", name)).status.attempt;
    return waitFor(async () => {
      const lines = (await kubectl(["logs", `job/${job}`])).trim().split("\n");
      const logged = (message) => lines.map((line) => JSON.parse(line)).find(({ msg }) => msg === message);
      const { time, peakMemoryMiB } = logged("uploaded");
      return { peakMiB: peakMemoryMiB, uploadStart: logged("uploading").time, uploadEnd: time };
    });
  }

  urlOf(name, route) {
    return `https://${this.server.ip}:${PORT}/catalogs/${name}/api/v1/${route}`;
  }

  /** The response to a GET, which must succeed. */
  read(name, route, options) {
    return new Promise((resolve, reject) => {
      httpsGet(this.urlOf(name, route), { ...this.#trust, ...options }, (response) => {
        if (response.statusCode === 200) resolve(response);
        else reject(new Error(`${route} of ${name} answered ${response.statusCode}`));
      }).on("error", reject);
    });
  }

  async requireServed(name, { sha256 }) {
    await requireDigest(await this.read(name, "all"), sha256, `What ${name} serves`);
  }

  serverPeakMiB() {
    return peakMiBOf(this.server.pid);
  }

  /** Waits until the pods are gone too, so that their end does not fall into the next measurement. */
  async remove(...objects) {
    await kubectl(["delete", ...objects, "--cascade=foreground"]);
  }

  clear() {
    return this.remove("catalogs,jobs", `--selector=${OURS}`);
  }
}

function controllerPid() {
  const isController = (pid) => {
    try {
      return /^node\0(--\S+\0)?\/app\/dist\/cli\.js\0controller/.test(readFileSync(`/proc/${pid}/cmdline`, "utf8"));
    } catch {
      return false;
    }
  };
  return readdirSync("/proc").find(isController);
}
