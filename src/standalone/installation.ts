import { existsSync, readFileSync } from "node:fs";
import { rename, writeFile } from "node:fs/promises";
import type { Surroundings } from "../bundle/inspect/ports.ts";
import type { Manifests } from "./manifests.ts";
import type { OlmObjects } from "../guard/account.ts";
import { type Memory, memory } from "../guard/memory.ts";
import type { Installation } from "../ports/installation.ts";

/** With no cluster, the ClusterExtensions and Subscriptions among the manifests are what is installed, and the memory is a file. */
export class FileInstallation implements Installation {
  readonly #file: string;
  readonly #listeners: (() => void)[] = [];
  #extensions: unknown[] = [];
  #crds: Manifests["crds"] = [];
  #v0: Manifests["v0"] | undefined;
  /** Undefined when its file is damaged. */
  #memory: Memory | undefined;

  constructor(file: string) {
    this.#file = file;
    try {
      this.#memory = existsSync(file) ? memory.parse(JSON.parse(readFileSync(file, "utf8"))) : {};
    } catch {
      this.#memory = undefined;
    }
  }

  declare({ extensions, crds, v0 }: Pick<Manifests, "extensions" | "crds" | "v0">): void {
    if (extensions === this.#extensions) return;
    this.#extensions = extensions;
    this.#crds = crds;
    this.#v0 = v0;
    this.#announce();
  }

  readonly surroundings: Surroundings = { crd: async (name) => this.#crds.find((crd) => crd.name === name) };

  objects(): OlmObjects {
    if (!this.#memory)
      return { kind: "unreadable", why: "installed.json in the data folder is damaged; delete it and start again" };
    return { kind: "listed", extensions: this.#extensions, memory: this.#memory, v0: this.#v0 };
  }

  async remember(remembered: Memory): Promise<void> {
    const partial = `${this.#file}.partial`;
    await writeFile(partial, JSON.stringify(remembered), { flush: true });
    await rename(partial, this.#file);
    this.#memory = remembered;
    this.#announce();
  }

  onChange(listener: () => void): void {
    this.#listeners.push(listener);
  }

  #announce(): void {
    for (const listener of this.#listeners) listener();
  }
}
