import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Catalog } from "../../api/catalog.ts";
import { listingOf } from "../../api/content.ts";
import { type Installed, type PageInstallation, type PageState, WITHOUT_CLUSTER } from "../../api/page.ts";
import type { Condition } from "../../api/status.ts";
import type { CatalogListing } from "../../client/index.ts";
import { ask, client, queries, type Result, useLoad } from "./load.ts";

const POLL_MS = 2000;
const TIMEOUT_MS = 10_000;
const KEY = ["state"];

export interface Live extends PageState {
  listings: CatalogListing[];
  /** When it was asked for. It also keeps the ages on the page current. */
  askedAt: number;
}

export const LiveContext = createContext<Live>({ editable: [], listings: [], askedAt: 0 });

export function useLive(): Live {
  return useContext(LiveContext);
}

export function useFollowed(): Result<Live> {
  return useLoad(KEY, loadState, { everyMs: POLL_MS });
}

export async function loadState(): Promise<Live> {
  const askedAt = Date.now();
  const state = await ask<PageState>("state", { timeoutMs: TIMEOUT_MS });
  const listings = state.catalogs?.map(listingOf) ?? (await client.list());
  return { ...state, listings: listings.sort((a, b) => (a.name < b.name ? -1 : 1)), askedAt };
}

export function refreshState(): void {
  void queries.invalidateQueries({ queryKey: KEY });
}

/** Undefined when what is installed cannot be learnt. */
export function installationOf({ installation }: Live): PageInstallation | undefined {
  return installation && "installed" in installation ? installation : undefined;
}

export function whyNotKnown({ installation }: Live): string {
  return installation && "why" in installation
    ? `What is installed cannot be read: ${installation.why}`
    : "The page's token is old or missing. To see what is installed, open the address that serve printed last.";
}

export function installedFrom(live: Live, catalog: string): Installed[] {
  return installationOf(live)?.installed.filter((each) => each.catalog === catalog) ?? [];
}

/** Not the one in api/status.ts, which would bring the schema library to the first screen. */
export function conditionIn({ status }: CatalogListing, wanted: string): Condition | undefined {
  return status.conditions?.find(({ type }) => type === wanted);
}

/** Why OLM lacks the served revision, if it does. */
export function whyNotOffered(listing: CatalogListing): string | undefined {
  const { status, message } = conditionIn(listing, "OfferedToOLM") ?? {};
  return status === "False" && message !== WITHOUT_CLUSTER ? message : undefined;
}

/** An anonymous reader gets no spec. What an edit needs of it shows in the status. */
export function catalogOf({ catalogs }: Live, listing: CatalogListing): Catalog {
  const { name, status } = listing;
  const spec = {
    validation: status.proposed?.reason === "InvalidCatalog" ? "Strict" : "Lenient",
    packages: status.revision?.filter,
    publish: { pinnedDigest: conditionIn(listing, "Ready")?.reason === "Pinned" ? status.revision?.digest : undefined },
  };
  return catalogs?.find(({ metadata }) => metadata.name === name) ?? ({ metadata: { name }, spec, status } as Catalog);
}
