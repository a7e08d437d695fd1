import type { V1Pod, V1ServiceAccount } from "@kubernetes/client-node";
import { Failure } from "../../api/failure.ts";
import type { References } from "../../ports/references.ts";
import { dataOf } from "../../unpack/object-data.ts";
import type { Install, ObjectData, ObjectReference } from "../../unpack/unpacker.ts";
import type { NamedObjects } from "../client/named-objects.ts";
import type { Watch } from "../client/watch.ts";

/** No source needs one of these, and a Catalog that named one could send it to a server of its choice. */
const PRIVATE_TYPES = new Set(["kubernetes.io/tls", "kubernetes.io/service-account-token"]);

export interface ClusterReferencesOptions {
  secrets: NamedObjects;
  configMaps: NamedObjects;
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

  constructor(options: ClusterReferencesOptions) {
    this.#options = options;
    for (const watch of [options.secrets, options.configMaps, options.accounts]) watch.onChange(() => this.changed());
  }

  async read(reference: ObjectReference): Promise<ObjectData | undefined> {
    if (await this.#isPrivate(reference)) {
      const message = `Secret "${reference.name}" holds a TLS key or an API token, which a source may not use; name another`;
      throw new Failure("InvalidSource", message, { retry: "onChange" });
    }
    const object = await this.#objectsOf(reference)?.get(reference.name);
    return object && dataOf(reference.kind, object);
  }

  async version(reference: ObjectReference): Promise<string | undefined> {
    if (await this.#isPrivate(reference)) return undefined;
    return (await this.#objectsOf(reference)?.summary(reference.name))?.version;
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

  #objectsOf({ kind }: ObjectReference): NamedObjects | undefined {
    return { Secret: this.#options.secrets, ConfigMap: this.#options.configMaps, File: undefined }[kind];
  }

  async #isPrivate({ kind, name }: ObjectReference): Promise<boolean> {
    const { ownSecrets, secrets } = this.#options;
    if (kind !== "Secret") return false;
    return ownSecrets.includes(name) || PRIVATE_TYPES.has((await secrets.summary(name))?.type ?? "");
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
