// The programs that the tests and the one-node cluster run, and where each comes from.
import { accessSync, constants, existsSync, mkdirSync, rmSync, statSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { step } from "./run.js";

const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "catalog-unpacker");
const environment = join(cache, "conda");
// Only links go on PATH, because the environment also holds a `node` that must not replace the one in use.
const links = join(cache, "bin");

const condaPackages = {
  etcd: "etcd",
  "kube-apiserver": "kubernetes-server=1.34",
  "kube-controller-manager": "kubernetes-server=1.34",
  "kube-scheduler": "kubernetes-server=1.34",
  kubelet: "kubernetes-node=1.34",
  "kube-proxy": "kubernetes-node=1.34",
  kubectl: "kubernetes-client=1.34",
  coredns: "coredns",
  crane: "crane",
  cosign: "cosign",
  helm: "kubernetes-helm",
  actionlint: "actionlint",
  node24: "nodejs=24",
};

export const CONDA_PROGRAMS = Object.keys(condaPackages);

const debianPackages = {
  busybox: "busybox-static",
  htpasswd: "apache2-utils",
  ip: "iproute2",
  nginx: "nginx-light",
  promtool: "prometheus",
  ssh: "openssh-client",
  "ssh-keygen": "openssh-client",
  sshd: "openssh-server",
  xz: "xz-utils",
  "/usr/lib/cni/bridge": "containernetworking-plugins",
};

/** PATH, then what micromamba installed for us, then the system folder that only root's PATH has. */
export function programPath() {
  return [...new Set([...process.env.PATH.split(delimiter), links, "/usr/sbin"])].join(delimiter);
}

function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export function findProgram(name) {
  const directories = name.startsWith("/") ? ["/"] : programPath().split(delimiter);
  return directories.map((directory) => join(directory, name)).find(isExecutable);
}

export function howToGet(program) {
  const conda = condaPackages[program];
  if (conda) return `put micromamba on PATH and run this again; it installs conda-forge's ${conda} in ${cache}`;
  return `install it; on Debian, \`apt-get install ${debianPackages[program] ?? program}\``;
}

function installFromConda(programs) {
  const packages = [...new Set(programs.map((program) => condaPackages[program]))];
  console.error(`Installing ${packages.join(", ")} in ${cache}`);
  const verb = existsSync(join(environment, "conda-meta")) ? "install" : "create";
  step("micromamba", [verb, "-qy", "-p", environment, "--override-channels", "-c", "conda-forge", ...packages]);
  mkdirSync(links, { recursive: true });
  for (const program of programs) {
    rmSync(join(links, program), { force: true });
    symlinkSync(join(environment, "bin", program === "node24" ? "node" : program), join(links, program));
  }
}

/** Installs those of `programs` that are missing and that micromamba can get; returns those that are still missing. */
export function providePrograms(programs) {
  const missing = () => programs.filter((program) => !findProgram(program));
  const installable = missing().filter((program) => program in condaPackages);
  try {
    if (installable.length > 0 && findProgram("micromamba")) installFromConda(installable);
  } catch (error) {
    console.error(error.message);
  }
  return missing();
}
