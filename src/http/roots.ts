import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import { rootCertificates } from "node:tls";

/** Debian and Alpine; Fedora and RHEL; SUSE. */
const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
];

/** The PEM roots of the operating system, or Node's own where it has no bundle, SSL_CERT_DIR and NODE_EXTRA_CA_CERTS. */
export function systemRoots(env: NodeJS.ProcessEnv): string[] {
  const system = readFirst([env.SSL_CERT_FILE, ...SYSTEM_BUNDLES]) ?? rootCertificates;
  const folders = env.SSL_CERT_DIR?.split(delimiter).filter((folder) => existsSync(folder)) ?? [];
  const files = folders.flatMap((folder) => readdirSync(folder).map((name) => join(folder, name)));
  const listed = files
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile())
    .map((path) => readFileSync(path, "utf8"));
  return [
    ...system,
    ...new Set(listed.filter((text) => text.includes("-----BEGIN CERTIFICATE-----"))),
    ...(readFirst([env.NODE_EXTRA_CA_CERTS]) ?? []),
  ];
}

function readFirst(paths: (string | undefined)[]): string[] | undefined {
  const path = paths.find((candidate) => candidate && existsSync(candidate));
  return path === undefined ? undefined : [readFileSync(path, "utf8")];
}
