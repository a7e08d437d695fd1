import { listingOf } from "../api/content.ts";
import type { Catalogs, Installation } from "../controller/ports.ts";
import type { Extension } from "../plan/extension.ts";
import { offersOfListings } from "../plan/offers.ts";

/** With no cluster, the ClusterExtensions among the manifests are what is installed. */
export class FileInstallation implements Installation {
  readonly #catalogs: Catalogs;
  readonly #listeners: (() => void)[] = [];
  #extensions: Extension[] = [];

  constructor(catalogs: Catalogs) {
    this.#catalogs = catalogs;
  }

  declare(extensions: Extension[]): void {
    if (extensions === this.#extensions) return;
    this.#extensions = extensions;
    for (const listener of this.#listeners) listener();
  }

  current(): NonNullable<ReturnType<Installation["current"]>> {
    return { extensions: this.#extensions, offers: offersOfListings(this.#catalogs.list().map(listingOf)) };
  }

  onChange(listener: () => void): void {
    this.#listeners.push(listener);
    this.#catalogs.onChange(listener);
  }
}
