import type { BundleGraph } from "../fbc/graph/graph.ts";
import { type Candidate, Candidates, versionKey } from "./candidates.ts";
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
  | { kind: "settled" | "dependency" | "apiServices" | "installMode" | "invalidVersion"; pick: Candidate }
  | { kind: "tie"; picks: Candidate[] }
  | { kind: "malformed"; catalog: string; fault: string }
  | { kind: "noCatalog" | "noBundle" | "invalidRange" | "invalidSelector" };

/** One pass of OLM, with that bundle installed. */
export type Pass = (installed: Installed | undefined) => End | { kind: "step"; pick: Candidate; reached: Installed };

export function resolve(extension: Extension, catalogs: readonly OlmCatalog[]): Resolution {
  return follow(passOf(extension, catalogs), extension.installed);
}

/** This ends even on a cycle: a pick is a candidate of the next pass, so only a better one can follow it. */
export function follow(pass: Pass, installed: Installed | undefined): Resolution {
  const steps: Candidate[] = [];
  for (let reached = installed; ; ) {
    const next = pass(reached);
    if (next.kind !== "step") return { steps, reached, end: next };
    steps.push(next.pick);
    reached = next.reached;
  }
}

export function passOf(extension: Extension, catalogs: readonly OlmCatalog[]): Pass {
  const { version, channels, selfCertified } = extension;
  const constraint = version ? parseConstraint(version) : undefined;
  const hasNoCatalog = matchedBy(extension, catalogs).length === 0;
  const offered = usedBy(extension, catalogs).flatMap((catalog) => {
    const graph = catalog.packages.get(extension.package);
    return graph ? { catalog, graph, candidates: new Candidates(catalog, graph, channels, constraint) } : [];
  });
  const malformed = offered.find(({ graph }) => graph.malformed);
  const hasReleases = extension.installed?.release !== undefined;

  return (installed) => {
    if (!isValidSelector(extension.selector)) return { kind: "invalidSelector" };
    // OLM forgives one failure: it keeps what is installed while no catalog at all is selected.
    if (hasNoCatalog && installed && (!version || version === installed.version)) return { kind: "noCatalog" };
    if (version && !constraint) return { kind: "invalidRange" };
    if (malformed)
      return { kind: "malformed", catalog: malformed.catalog.name, fault: malformed.graph.malformed ?? "" };

    const picks = winners(
      offered.flatMap(({ candidates }) => candidates.best(selfCertified ? undefined : installed) ?? []),
    );
    const [pick] = picks;
    if (!pick) return { kind: "noBundle" };
    if (picks.length > 1) return { kind: "tie", picks };
    const { bundle } = pick;
    if (!bundle.version || !pick.version) return { kind: "invalidVersion", pick };
    if (bundle.dependency) return { kind: "dependency", pick };
    const reached = { name: bundle.name, version: bundle.version, release: hasReleases ? bundle.release : undefined };
    if (installed && isSameBundle(reached, installed)) return { kind: "settled", pick };
    if (bundle.ownsApiServices) return { kind: "apiServices", pick };
    if (!supports(bundle, extension.installMode)) return { kind: "installMode", pick };
    return { kind: "step", pick, reached };
  };
}

/** An OLM that knows of releases reports `1.0.0+2` as version `1.0.0` and release `2`. */
export function isSameBundle(a: Pick<BundleGraph, "name" | "version" | "release">, b: Installed): boolean {
  return a.name === b.name && (a.version === b.version || (b.release !== undefined && versionKey(a) === versionKey(b)));
}

function supports({ installModes, missingModes }: BundleGraph, mode: Extension["installMode"]): boolean {
  return installModes ? installModes.includes(mode) : !missingModes?.includes(mode);
}

/** Of each catalog's best, given by priority. Deprecation comes before priority, and versions are not compared. */
function winners(bests: Candidate[]): Candidate[] {
  const preferred = bests.some(({ deprecated }) => !deprecated) ? bests.filter(({ deprecated }) => !deprecated) : bests;
  return preferred.filter(({ catalog }) => catalog.priority === preferred[0]?.catalog.priority);
}
