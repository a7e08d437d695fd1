import type { BundleFacts } from "../bundle/facts.ts";
import type { Pull } from "../store/bundles/entries.ts";

/** What Jobs have learnt of bundles, on this replica's volume and on its peers'. */
export interface Bundles {
  /** By key, for those that have been tried for that revision. */
  pulls(catalogUid: string, revision: string, keys: string[]): Promise<Map<string, Pull>>;
  /** Undefined if they have been lost since. `pulls` then leaves that bundle out. */
  facts(catalogUid: string, digest: string): Promise<BundleFacts | undefined>;
  onChange(listener: (catalogUid: string) => void): void;
}
