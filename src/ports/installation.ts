import type { Surroundings } from "../bundle/inspect/ports.ts";
import type { OlmObjects } from "../guard/account.ts";
import type { Memory } from "../guard/memory.ts";
import type { CatalogdPlace } from "../guard/offers.ts";
import type { PackageGraph } from "../fbc/graph/graph.ts";

/** What OLM has installed, and the catalogs that it is offered. */
export interface Installation {
  objects(): OlmObjects;
  /** Replaces the memory, for good. */
  remember(memory: Memory): Promise<void>;
  /** Reads some packages of a ClusterCatalog that catalogd serves. */
  readCatalogd?: (place: CatalogdPlace, packages: ReadonlySet<string>) => Promise<PackageGraph[]>;
  /** Reads a CatalogSource, named `NAMESPACE/NAME`, over gRPC. */
  readCatalogSource?: (key: string) => Promise<PackageGraph[]>;
  surroundings: Surroundings;
  onChange(listener: () => void): void;
}

/** Whether a Catalog that is meant for OLM has reached it, and why not. */
export interface MirrorState {
  holds: boolean;
  reason: string;
  message: string;
  /** The served revision when it was judged. */
  digest?: string;
  /** `NAMESPACE/NAME` of the CatalogSource that it asks for. */
  catalogSource?: string;
}
