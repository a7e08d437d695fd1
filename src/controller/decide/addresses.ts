import type { CatalogStatus, Revision } from "../../api/status.ts";

/** Where readers find the service. */
export interface Address {
  url: string;
  caBundle?: string;
}

/** Fills the fields that tell readers where to go. They follow the service when it moves. */
export function withAddresses(status: CatalogStatus, name: string, { url, caBundle }: Address): CatalogStatus {
  const base = `${url}/catalogs/${name}`;
  const located = <T extends Revision>(revision: T): T => ({
    ...revision,
    url: `${base}/revisions/${revision.digest}`,
  });
  const { revision, proposed, history } = status;
  return {
    ...status,
    caBundle,
    contentURL: revision && `${base}/all.json`,
    resolvedSource: revision?.resolvedSource,
    revision: revision && located(revision),
    proposed: proposed && located(proposed),
    history: history?.map(located),
  };
}
