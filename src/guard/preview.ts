import type { Catalog } from "../api/catalog.ts";
import type { Diff } from "../api/content.ts";
import type { CatalogSpec } from "../api/spec.ts";
import { removalsOf } from "../fbc/diff/text.ts";
import type { Judgement } from "./harm-hold.ts";
import { type Hold, holdOf } from "./policy.ts";

/** Why the proposed revision would still be held if `spec.publish` were this. `diff` is from the served revision. */
export function holdAfterEdit(
  catalog: Catalog,
  publish: CatalogSpec["publish"],
  { judgement, diff }: { judgement: Judgement; diff: Diff | undefined },
): Hold | undefined {
  const { status } = catalog;
  const edited = { ...catalog, spec: { ...catalog.spec, publish } };
  const facts = {
    catalog: edited,
    request: status.resolution?.request,
    removals: diff && removalsOf(diff),
    judgement,
    now: Date.now(),
  };
  return status.proposed && holdOf(status.proposed, status, facts);
}
