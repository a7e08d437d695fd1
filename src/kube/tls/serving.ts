import { X509Certificate } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { createSecureContext } from "node:tls";
import type { V1ConfigMap, V1Secret } from "@kubernetes/client-node";
import { codeOf } from "../../api/failure.ts";
import { MAX_CA_BUNDLE_LENGTH } from "../../api/status.ts";
import { dataOf } from "../../unpack/object-data.ts";
import { ignoring } from "../client/api.ts";
import type { Cluster } from "../client/cluster.ts";
import { type Certificates, covers, planRenewal } from "./renewal.ts";
import { repeat } from "../client/repeat.ts";
import type { Watch } from "../client/watch.ts";

export const TLS_SECRET = "catalog-unpacker-tls";
export const CA_CONFIG_MAP = "catalog-unpacker-ca";

const CHECK_EXPIRY_EVERY_MS = 3600_000;
const READ_MOUNTED_EVERY_MS = 2000;

export interface Tls {
  cert: string;
  key: string;
  /** Undefined when a mounted certificate comes with no CA, as one from a public authority does. */
  ca: string | undefined;
  /** The name that Jobs and replicas expect in the certificate. */
  servername: string;
}

export interface TlsOptions {
  cluster: Cluster;
  secrets: Watch<V1Secret>;
  /** The names by which the service is reached, the most likely first. */
  names: string[];
  /** A folder with tls.crt, tls.key and perhaps ca.crt. Without one, the controller is its own CA. */
  directory: string | undefined;
}

/** The serving certificate, which is made, renewed and reloaded without a restart. */
export class ServingCertificate {
  #current: Tls;
  readonly #listeners = new Set<() => void>();

  private constructor(first: Tls) {
    this.#current = first;
  }

  /** Resolves once there is a certificate to serve with. */
  static follow(options: TlsOptions): Promise<ServingCertificate> {
    const { cluster, secrets, directory, names } = options;
    const everyMs = directory ? READ_MOUNTED_EVERY_MS : CHECK_EXPIRY_EVERY_MS;
    const chore = { what: "load the TLS certificate", everyMs, log: cluster.log, signal: cluster.signal };
    let serving: ServingCertificate | undefined;
    return new Promise((resolve) => {
      const check = repeat(chore, async () => {
        const files = directory ? await readMounted(directory) : await keepOwn(options);
        if (!files) return;
        if (serving) serving.#update(tlsOf(files, names));
        else resolve((serving = new ServingCertificate(tlsOf(files, names))));
      });
      secrets.onChange(({ metadata }) => metadata?.name === TLS_SECRET && check());
    });
  }

  get current(): Tls {
    return this.#current;
  }

  onChange(listener: () => void, until?: AbortSignal): void {
    this.#listeners.add(listener);
    until?.addEventListener("abort", () => this.#listeners.delete(listener));
  }

  #update(next: Tls): void {
    if (next.cert === this.#current.cert && next.ca === this.#current.ca) return;
    this.#current = next;
    for (const listener of this.#listeners) listener();
  }
}

/** Keeps the CA in a ConfigMap while this replica leads. */
export function publishAuthority(
  cluster: Cluster,
  configMaps: Watch<V1ConfigMap>,
  certificate: ServingCertificate,
  signal: AbortSignal,
): void {
  const path = cluster.path("configmaps");
  const publish = repeat({ what: "publish the CA", log: cluster.log, signal }, async () => {
    const published = configMaps.get(CA_CONFIG_MAP);
    const data = { "ca.crt": certificate.current.ca ?? "" };
    if (published?.data?.["ca.crt"] === data["ca.crt"]) return;
    const write = published
      ? cluster.api.replace(`${path}/${CA_CONFIG_MAP}`, { metadata: published.metadata, data })
      : cluster.api.create(path, { metadata: { name: CA_CONFIG_MAP }, data });
    await write.catch(ignoring(published ? "Conflict" : "AlreadyExists"));
  });
  configMaps.onChange(publish, signal);
  certificate.onChange(publish, signal);
}

function tlsOf(files: Partial<Certificates>, names: string[]): Tls {
  const { "tls.crt": cert = "", "tls.key": key = "", "ca.crt": ca } = files;
  // Throws for a key of another certificate, as when the files are read in the middle of their replacement.
  createSecureContext({ cert, key });
  const servername = names.find((name) => covers(new X509Certificate(cert), name));
  if (!servername) throw new Error(`it is for none of ${names.join(", ")}`);
  if (ca && ca.length > MAX_CA_BUNDLE_LENGTH) {
    throw new Error(
      `ca.crt is longer than the ${MAX_CA_BUNDLE_LENGTH} characters that a status holds; keep only the CA that signed tls.crt`,
    );
  }
  return { cert, key, ca: ca || undefined, servername };
}

async function readMounted(directory: string): Promise<Partial<Certificates>> {
  const read = (name: string): Promise<string> => readFile(join(directory, name), "utf8");
  const ca = await read("ca.crt").catch((error: unknown) =>
    codeOf(error) === "ENOENT" ? undefined : Promise.reject(error),
  );
  return { "tls.crt": await read("tls.crt"), "tls.key": await read("tls.key"), "ca.crt": ca };
}

/** Any replica may renew: the write is conditional, and the loser of a race gets the winner's through the watch. */
async function keepOwn({ cluster, secrets, names }: TlsOptions): Promise<Partial<Certificates> | undefined> {
  await secrets.listed;
  const secret = secrets.get(TLS_SECRET);
  const current = Object.fromEntries(
    [...dataOf("Secret", secret ?? {})].map(([key, value]) => [key, value.toString()]),
  );
  if (!planRenewal(current, names, Date.now()).isDue) return current;

  const { renewCertificates } = await import("./certificates.ts");
  const stringData = await renewCertificates(current, names, Date.now());
  const path = cluster.path("secrets");
  const write = secret
    ? cluster.api.replace<V1Secret>(`${path}/${TLS_SECRET}`, {
        metadata: secret.metadata,
        type: secret.type,
        stringData,
      })
    : cluster.api.create<V1Secret>(path, { metadata: { name: TLS_SECRET }, type: "kubernetes.io/tls", stringData });
  const written = await write.catch(ignoring(secret ? "Conflict" : "AlreadyExists"));
  if (written) secrets.put(written);
  return written && stringData;
}
