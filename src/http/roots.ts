import { existsSync, readFileSync } from "node:fs";
import { rootCertificates } from "node:tls";

/** Debian and Alpine; Fedora and RHEL; SUSE. */
const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
];

/** The PEM roots of the operating system, or Node's own where it has no bundle, and NODE_EXTRA_CA_CERTS. */
export function systemRoots(env: NodeJS.ProcessEnv): string[] {
  const system = readFirst([env.SSL_CERT_FILE, ...SYSTEM_BUNDLES]) ?? rootCertificates;
  return [...system, ...(readFirst([env.NODE_EXTRA_CA_CERTS]) ?? [])];
}

function readFirst(paths: (string | undefined)[]): string[] | undefined {
  const path = paths.find((candidate) => candidate && existsSync(candidate));
  return path === undefined ? undefined : [readFileSync(path, "utf8")];
}
