import { readFile } from "node:fs/promises";
import type { References } from "../ports/references.ts";
import { hashOf, stableJson } from "../runtime/hash.ts";
import { type Install, type ObjectData, type ObjectReference, referenceKey } from "../unpack/unpacker.ts";

/** The Secrets and ConfigMaps of the manifests, and the files that the command line names. */
export class FileReferences implements References {
  readonly #install: Install;
  readonly #salt: string;
  readonly #listeners: (() => void)[] = [];
  #objects = new Map<string, ObjectData>();
  #versions: Record<string, string> = {};

  constructor(install: Install, salt: string) {
    this.#salt = salt;
    this.#install = install;
  }

  /** Takes the manifests' objects, by `KIND/NAME`, and reads the files again. */
  async update(declared: Map<string, ObjectData>): Promise<void> {
    const { pullSecrets, authorities, registries } = this.#install;
    const objects = new Map(declared);
    for (const reference of [...pullSecrets, ...authorities, ...(registries ? [registries] : [])]) {
      const content = await readFile(reference.name).catch(() => undefined);
      if (content) objects.set(referenceKey(reference), new Map([["content", content]]));
    }
    const versions = Object.fromEntries([...objects].map(([key, data]) => [key, this.#versionOf(key, data)]));
    if (stableJson(versions) === stableJson(this.#versions)) return;
    this.#objects = objects;
    this.#versions = versions;
    for (const listener of this.#listeners) listener();
  }

  async read(reference: ObjectReference): Promise<ObjectData | undefined> {
    return this.#objects.get(referenceKey(reference));
  }

  async version(reference: ObjectReference): Promise<string | undefined> {
    return this.#versions[referenceKey(reference)];
  }

  install(): Install {
    return this.#install;
  }

  /** With no cluster there is no version of one. */
  variables(): Record<string, string> {
    return {};
  }

  onChange(listener: () => void): void {
    this.#listeners.push(listener);
  }

  #versionOf(key: string, data: ObjectData): string {
    const values = Object.fromEntries([...data].map(([name, value]) => [name, value.toString("base64")]));
    return key.startsWith("ConfigMap/") ? hashOf(values) : hashOf(values, this.#salt);
  }
}
