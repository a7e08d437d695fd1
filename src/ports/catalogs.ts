import type { Catalog } from "../api/catalog.ts";
import type { CatalogStatus } from "../api/status.ts";

/** The Catalogs, as last seen. Reads come from memory, so they go on working when the API server does not. */
export interface Catalogs {
  /** False until the first complete list has arrived. */
  synced(): boolean;
  get(name: string): Catalog | undefined;
  list(): Catalog[];
  onChange(listener: (name: string) => void): void;
  /** Writes only over the version that `catalog` has. Undefined when that is no longer the newest. */
  writeStatus(catalog: Catalog, status: CatalogStatus): Promise<Catalog | undefined>;
  /** Whether this Catalog's newest status is only in memory, because the disk is full. */
  isUnsaved?(uid: string): boolean;
  /** Whether a status that cannot be read, or could not be replaced, may name more of this Catalog's revisions. */
  mayNameMore?(uid: string): boolean;
  /** Best effort: an Event that is lost stops nothing. */
  emit(catalog: Catalog, event: CatalogEvent): void;
}

export interface CatalogEvent {
  type: "Normal" | "Warning";
  reason: string;
  message: string;
}
