import type { V1ConfigMap, V1Pod, V1Secret, V1ServiceAccount } from "@kubernetes/client-node";
import { Failure } from "../../api/failure.ts";
import { hashOf } from "../../runtime/hash.ts";
import type { References } from "../../controller/ports.ts";
import { dataOf } from "../../controller/object-data.ts";
import type { Install, ObjectData, ObjectReference } from "../../unpack/unpacker.ts";
import type { Watch } from "../client/watch.ts";

/** No source needs one of these, and a Catalog that named one could send it to a server of its choice. */
const PRIVATE_TYPES = new Set(["kubernetes.io/tls", "kubernetes.io/service-account-token"]);

export interface ClusterReferencesOptions {
  secrets: Watch<V1Secret>;
  configMaps: Watch<V1ConfigMap>;
  accounts: Watch<V1ServiceAccount>;
  /** The service accounts whose `imagePullSecrets` are tried last. */
  accountNames(): string[];
  /** The Secrets that hold the controller's own keys. */
  ownSecrets: string[];
  install: Install;
  variables(): Record<string, string>;
}

export class ClusterReferences implements References {
  readonly #options: ClusterReferencesOptions;
  readonly #listeners: (() => void)[] = [];
  readonly #versions = new WeakMap<object, string>();

  constructor(options: ClusterReferencesOptions) {
    this.#options = options;
    for (const watch of [options.secrets, options.configMaps, options.accounts]) watch.onChange(() => this.changed());
  }

  async read(reference: ObjectReference): Promise<ObjectData | undefined> {
    if (this.#isPrivate(reference)) {
      const message = `Secret "${reference.name}" holds a TLS key or an API token, which a source may not use; name another`;
      throw new Failure("InvalidSource", message, { retry: "onChange" });
    }
    const object = this.#find(reference);
    return object && dataOf(reference.kind, object);
  }

  /** The UID salts the hash, since a status that anyone may read is derived from it. */
  version(reference: ObjectReference): string | undefined {
    const object = this.#isPrivate(reference) ? undefined : this.#find(reference);
    if (!object) return undefined;
    const binaryData = "binaryData" in object ? object.binaryData : undefined;
    const version = this.#versions.get(object) ?? hashOf(object.metadata?.uid, object.data, binaryData);
    this.#versions.set(object, version);
    return version;
  }

  install(): Install {
    const { install, accounts } = this.#options;
    const listed = this.#options.accountNames().flatMap((name) => accounts.get(name)?.imagePullSecrets ?? []);
    const names = new Set(listed.flatMap(({ name }) => (name ? [name] : [])));
    const pullSecrets = [...install.pullSecrets, ...[...names].map((name) => ({ kind: "Secret" as const, name }))];
    return { ...install, pullSecrets };
  }

  variables(): Record<string, string> {
    return this.#options.variables();
  }

  onChange(listener: () => void): void {
    this.#listeners.push(listener);
  }

  changed(): void {
    for (const listener of this.#listeners) listener();
  }

  #find({ kind, name }: ObjectReference): V1Secret | V1ConfigMap | undefined {
    if (kind === "File") return undefined;
    return (kind === "Secret" ? this.#options.secrets : this.#options.configMaps).get(name);
  }

  #isPrivate({ kind, name }: ObjectReference): boolean {
    const { ownSecrets, secrets } = this.#options;
    return kind === "Secret" && (ownSecrets.includes(name) || PRIVATE_TYPES.has(secrets.get(name)?.type ?? ""));
  }
}

export function secretsMountedBy(pod: V1Pod | undefined): string[] {
  return (pod?.spec?.volumes ?? [])
    .flatMap(({ secret, projected }) => [
      secret?.secretName,
      ...(projected?.sources ?? []).map((source) => source.secret?.name),
    ])
    .filter((name) => name !== undefined);
}
