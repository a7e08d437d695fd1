// The one-node cluster from outside: node.sh is its first process, and image.sh builds what it runs.
import { spawn } from "node:child_process";
import { existsSync, mkdirSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { howToGet, programPath, providePrograms } from "../programs.js";
import { foreground, root, step } from "../run.js";
import { buildCommit, commitOf, RELEASED } from "./earlier.js";
import { writeKustomization } from "./kustomization.js";
import { IMAGE_FILE, IMAGES, KUBECONFIG, NAMESPACE, REGISTRY, STATE } from "./places.js";

const PROGRAMS = `etcd kube-apiserver kube-controller-manager kube-scheduler kubelet kube-proxy kubectl coredns crane
  containerd runc /usr/lib/cni/bridge docker-registry iptables ip busybox openssl buildah mmdebstrap`.split(/\s+/);
const NODE_SCRIPT = join(root, "scripts/cluster/node.sh");
const IMAGE_SCRIPT = join(root, "scripts/cluster/image.sh");

const environment = () => ({ ...process.env, PATH: programPath(), KUBECONFIG, KUBECACHEDIR: `${STATE}/kubectl` });

/** The first process of the node's namespaces, if it runs. Its parent's command line guards against a reused PID. */
function initPid() {
  try {
    const parent = readFileSync(`${STATE}/pid`, "utf8");
    if (!readFileSync(`/proc/${parent}/cmdline`, "utf8").includes("scripts/cluster/node.sh")) return undefined;
    return Number.parseInt(readFileSync(`/proc/${parent}/task/${parent}/children`, "utf8"), 10) || undefined;
  } catch {
    return undefined;
  }
}

export const isUp = () => initPid() !== undefined;

function requireRoot() {
  if (process.platform !== "linux" || process.getuid() !== 0) throw new Error("The cluster needs Linux and root");
}

function target() {
  requireRoot();
  const pid = initPid();
  if (!pid) throw new Error("The cluster is not up; start it with `npm run cluster -- up`");
  return `--target=${pid}`;
}

function kubectl(...args) {
  step("nsenter", [target(), "--net", "kubectl", ...args], { env: environment() });
}

function requirePrograms() {
  const missing = providePrograms(PROGRAMS);
  if (missing.length === 0) return;
  const advice = missing.map((program) => `  ${program}: ${howToGet(program)}`);
  throw new Error(["The cluster needs programs that are missing:", ...advice].join("\n"));
}

async function startNode() {
  console.error("Starting the node");
  rmSync(STATE, { recursive: true, force: true });
  mkdirSync(`${STATE}/log`, { recursive: true, mode: 0o700 });
  const log = openSync(`${STATE}/log/node.log`, "w");
  const namespaces = [
    "--net",
    "--mount",
    "--pid",
    "--uts",
    "--ipc",
    "--cgroup",
    "--fork",
    "--kill-child",
    "--mount-proc",
  ];
  const options = { cwd: STATE, env: environment(), detached: true, stdio: ["ignore", log, log] };
  const node = spawn("unshare", [...namespaces, "bash", NODE_SCRIPT], options);
  writeFileSync(`${STATE}/pid`, String(node.pid));
  node.unref();
  // node.sh gives up by itself when a part does not start.
  while (!existsSync(`${STATE}/ready`)) {
    if (node.exitCode !== null || node.signalCode !== null) {
      throw new Error(`The node did not start:\n${readFileSync(`${STATE}/log/node.log`, "utf8")}`);
    }
    await sleep(100);
  }
}

function buildImage() {
  console.error("Building the image");
  step("bash", [IMAGE_SCRIPT, "build"], { env: { ...environment(), IMAGES } });
}

function pushImage() {
  console.error("Pushing the image");
  const env = { ...environment(), IMAGES };
  step("nsenter", [target(), "--net", "bash", IMAGE_SCRIPT, "push", `${REGISTRY}/catalog-unpacker`, IMAGE_FILE], {
    env,
  });
}

function install() {
  const directory = `${STATE}/install`;
  mkdirSync(directory, { recursive: true });
  writeKustomization(directory, "deploy");
  kubectl("apply", "-k", directory);
  try {
    kubectl("rollout", "status", "-n", NAMESPACE, "statefulset/catalog-unpacker", "--timeout=120s");
  } catch {
    kubectl("get", "-n", NAMESPACE, "pods,events");
    kubectl("logs", "-n", NAMESPACE, "statefulset/catalog-unpacker", "--tail=50");
    throw new Error("The controller did not become ready");
  }
}

/** With `bare`, the image is pushed but nothing is installed. A cluster that fails to come up is taken down again. */
export async function up({ bare = false } = {}) {
  requireRoot();
  if (isUp()) throw new Error("The cluster is already up; use `reload`, or `down` first");
  requirePrograms();
  buildImage();
  try {
    await startNode();
    pushImage();
    if (!bare) install();
  } catch (error) {
    await down();
    throw error;
  }
  console.error("The cluster is up. Try: npm run cluster -- run kubectl get pods -A");
}

export function build() {
  requireRoot();
  requirePrograms();
  buildImage();
  if (commitOf(RELEASED)) buildCommit(RELEASED);
}

export async function reload() {
  target();
  buildImage();
  pushImage();
  install();
}

export function run(command, directory) {
  return foreground("nsenter", [target(), "--all", `--wdns=${directory}`, "--", ...command], { env: environment() });
}

export async function down() {
  requireRoot();
  // The kernel ends every process of a PID namespace with its first one, and the mounts go with them.
  if (isUp()) process.kill(initPid(), "SIGKILL");
  while (isUp()) await sleep(50);
  rmSync(STATE, { recursive: true, force: true });
}
