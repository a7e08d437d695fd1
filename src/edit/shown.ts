import type { Catalog } from "../api/catalog.ts";
import type { PageEdit } from "../api/page.ts";
import { waitingRevisions } from "../api/status.ts";
import { approval, type Change, rollback, unpinning } from "./changes.ts";

/** The change that the page has shown, provided that it still leads from the same revision to the same one. */
export function changeAsShown(catalog: Catalog, { action, from, to }: PageEdit): Change {
  const { status } = catalog;
  const isStillThere = {
    approve:
      waitingRevisions(status).some(({ digest }) => digest === to) || (to === from && !!status.offering?.message),
    unpin: status.proposed?.digest === to,
    rollback: true,
  };
  if (status.revision?.digest !== from || !isStillThere[action]) {
    throw new Error(
      `catalog "${catalog.metadata.name}" has moved on since this was shown, so nothing was changed; look at it again`,
    );
  }
  return action === "unpin" ? unpinning(catalog) : (action === "approve" ? approval : rollback)(catalog, to);
}
