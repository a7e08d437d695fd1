import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import type { Catalog } from "../../api/catalog.ts";
import { listingOf } from "../../api/content.ts";
import type { PageState } from "../../api/page.ts";
import { CatalogClient, CatalogError, type CatalogListing } from "../../client/index.ts";
import type { Account } from "../../guard/account.ts";
import type { Extension } from "../../plan/extension.ts";
import type { Result } from "./async.ts";

const POLL_MS = 2000;

export interface Live extends PageState<Account> {
  listings: CatalogListing[];
}

/** Undefined when what is installed cannot be learnt. */
export function extensionsOf({ account }: Live): readonly Extension[] | undefined {
  return account?.kind === "known" ? account.extensions : account?.kind === "absent" ? [] : undefined;
}

export const client = new CatalogClient({ url: location.origin, retryMs: 5000 });

export const LiveContext = createContext<Live>({ canEdit: false, listings: [] });

export function useLive(): Live {
  return useContext(LiveContext);
}

/** Asks the program that serves the page. With a body it is a POST. */
export async function ask<T>(path: string, body?: object): Promise<T> {
  const init = body && { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`/ui/api/${path}`, init).catch(() => {
    throw new CatalogError("The program that serves this page does not answer. Start it again.");
  });
  const answer = await response.json();
  if (!response.ok) throw new CatalogError(answer.message, { status: response.status });
  return answer;
}

/** Keeps the last good state beside a failure to get the next. */
export function useFollowed(): Result<Live> {
  const [result, setResult] = useState<Result<Live>>({});
  useEffect(() => {
    async function poll(): Promise<void> {
      try {
        const state = await ask<Omit<Live, "listings">>("state");
        const listings = state.catalogs?.map(listingOf) ?? (await client.list());
        setResult({ value: { ...state, listings: listings.sort((a, b) => (a.name < b.name ? -1 : 1)) } });
      } catch (error) {
        setResult(({ value }) => ({ value, error }));
      }
      setTimeout(() => void poll(), document.hidden ? 5 * POLL_MS : POLL_MS);
    }
    void poll();
  }, []);
  return result;
}

/** An anonymous reader gets no spec. What an edit needs of it shows in the status. */
export function catalogOf({ catalogs }: Live, { name, status }: CatalogListing): Catalog {
  const isPinned = status.conditions?.some(({ type, reason }) => type === "Ready" && reason === "Pinned");
  const spec = {
    validation: status.proposed?.reason === "InvalidCatalog" ? "Strict" : "Lenient",
    packages: status.revision?.filter,
    publish: { pinnedDigest: isPinned ? status.revision?.digest : undefined },
  };
  return catalogs?.find(({ metadata }) => metadata.name === name) ?? ({ metadata: { name }, spec, status } as Catalog);
}
