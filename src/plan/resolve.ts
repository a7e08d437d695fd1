import { type Candidate, Candidates } from "./candidates.ts";
import { matchedBy, type OlmCatalog, usedBy } from "./catalog.ts";
import { parseConstraint } from "./constraint.ts";
import type { Extension, Installed } from "./extension.ts";
import { isValidSelector } from "./selector.ts";

/** What operator-controller does with an extension, pass after pass. */
export interface Resolution {
  steps: Candidate[];
  /** What is installed after the steps. */
  reached?: Installed;
  end: End;
}

export type End =
  | { kind: "settled" | "dependency" | "invalidVersion"; pick: Candidate }
  | { kind: "tie"; picks: Candidate[] }
  | { kind: "noCatalog" | "noBundle" | "invalidRange" | "invalidSelector" };

export function resolve(extension: Extension, catalogs: readonly OlmCatalog[]): Resolution {
  const { installed, version, channels, selfCertified } = extension;
  const steps: Candidate[] = [];
  let reached = installed;
  const ending = (end: End): Resolution => ({ steps, reached, end });

  // OLM forgives one failure: it keeps what is installed while no catalog at all is selected.
  const wantsInstalled = installed && (!version || version === installed.version);
  if (!isValidSelector(extension.selector)) return ending({ kind: "invalidSelector" });
  if (wantsInstalled && matchedBy(extension, catalogs).length === 0) return ending({ kind: "noCatalog" });
  const constraint = version ? parseConstraint(version) : undefined;
  if (version && !constraint) return ending({ kind: "invalidRange" });

  const offers = usedBy(extension, catalogs).flatMap((catalog) => {
    const graph = catalog.packages.get(extension.package);
    return graph ? new Candidates(catalog, graph, channels, constraint) : [];
  });
  // This ends even on a cycle: a pick is a candidate of the next pass, so only a better one can follow it.
  for (;;) {
    const picks = winners(offers.flatMap((offer) => offer.best(selfCertified ? undefined : reached) ?? []));
    const [pick] = picks;
    if (!pick) return ending({ kind: "noBundle" });
    if (picks.length > 1) return ending({ kind: "tie", picks });
    const { name, version, release, dependency } = pick.bundle;
    if (!version || !pick.version) return ending({ kind: "invalidVersion", pick });
    if (dependency) return ending({ kind: "dependency", pick });
    if (name === reached?.name && version === reached.version) return ending({ kind: "settled", pick });
    steps.push(pick);
    reached = { name, version, release: installed?.release === undefined ? undefined : release };
  }
}

/** Of each catalog's best, given by priority. Deprecation comes before priority, and versions are not compared. */
function winners(bests: Candidate[]): Candidate[] {
  const preferred = bests.some(({ deprecated }) => !deprecated) ? bests.filter(({ deprecated }) => !deprecated) : bests;
  return preferred.filter(({ catalog }) => catalog.priority === preferred[0]?.catalog.priority);
}
