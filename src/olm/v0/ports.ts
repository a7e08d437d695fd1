import type { Catalog } from "../../api/catalog.ts";
import type { CatalogSource } from "../../guard/v0/catalog-source.ts";

/** One request. It holds only over the version that its `source` has. */
export type SourceWrite =
  | { kind: "create" | "update" | "delete"; source: CatalogSource }
  | { kind: "createService" | "deleteService"; catalog: Catalog };

/** OLM v0's CatalogSources and our Services for them, as last seen. */
export interface CatalogSources {
  /** False until the first complete lists have arrived, which takes OLM's CRD. */
  synced(): boolean;
  list(): CatalogSource[];
  hasService(catalog: Catalog): boolean;
  onChange(listener: () => void): void;
  /** Throws WriteRefused. Gives false for a conflict: the newer version is on its way. */
  write(write: SourceWrite): Promise<boolean>;
}
