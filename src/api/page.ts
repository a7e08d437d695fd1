// What the web page and the program that serves it say to each other, under /ui/api.
import type { Catalog } from "./catalog.ts";
import type { ImpactSummary } from "./impact-summary.ts";

/** The body of `GET /ui/api/state`. `Account` is the guard's type. */
export interface PageState<Account = unknown> {
  canEdit: boolean;
  /** Absent for an anonymous reader, who gets `GET /catalogs` alone. */
  catalogs?: Catalog[];
  /** What is installed and offered. Absent for an anonymous reader too. */
  account?: Account;
}

/** The body of `POST /ui/api/edit`. It is refused unless the Catalog still is as the page showed it. */
export interface PageEdit {
  catalog: string;
  action: "approve" | "rollback" | "unpin";
  /** The served revision. */
  from?: string;
  /** What is to be served. For `unpin`, the proposed revision if there is one. */
  to?: string;
  reason?: string;
  skipWindows?: boolean;
  /** The impact that the page has shown. */
  accepted?: ImpactSummary;
}
