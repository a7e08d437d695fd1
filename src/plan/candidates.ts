import type { BundleGraph, PackageGraph } from "../fbc/graph/graph.ts";
import { RangeIndex } from "../fbc/versions/range-index.ts";
import { compareLists, compareVersions, isIdentifier, parseVersion, type Version } from "../fbc/versions/version.ts";
import type { OlmCatalog } from "./catalog.ts";
import type { Constraint } from "./constraint.ts";
import type { Installed } from "./extension.ts";

/** A bundle that an extension's channels and version range admit. */
export interface Candidate {
  catalog: OlmCatalog;
  graph: PackageGraph;
  bundle: BundleGraph;
  version: Version | undefined;
  deprecated: boolean;
  /** Its place in OLM's order of preference within its catalog. */
  rank: number;
}

const MAX_RELEASE_CHARACTERS = 20;

/** One catalog's candidates for one extension, indexed so that each hop of a long upgrade costs little. */
export class Candidates {
  readonly #ranked: Candidate[];
  readonly #bySuperseded = new Map<string, Candidate>();
  readonly #byVersion = new Map<string, Candidate>();
  readonly #byRange: RangeIndex<{ skipRange: string; candidate: Candidate }>;

  constructor(catalog: OlmCatalog, graph: PackageGraph, channels: string[], constraint: Constraint | undefined) {
    const entries = graph.channels
      .filter(({ name }) => channels.length === 0 || channels.includes(name))
      .flatMap((channel) => channel.entries);
    const listed = new Set(entries.map(({ name }) => name));
    const deprecated = new Set(graph.deprecations.flatMap(({ schema, name }) => (schema === "olm.bundle" ? name : [])));
    this.#ranked = graph.bundles
      .filter(({ name }) => channels.length === 0 || listed.has(name))
      .map((bundle) => {
        const version = parseVersion(bundle.version ?? "");
        return { catalog, graph, bundle, version, deprecated: deprecated.has(bundle.name), rank: 0 };
      })
      .filter(({ version }) => !constraint || (version && constraint(version)))
      .sort(byPreference);

    for (const [rank, candidate] of this.#ranked.entries()) {
      const { version, bundle } = candidate;
      candidate.rank = rank;
      if (version) keepBest(this.#byVersion, identityOf(version), candidate);
      if (version && bundle.release) keepBest(this.#byVersion, identityOf(version, bundle.release), candidate);
    }
    const byName = new Map(this.#ranked.map((candidate) => [candidate.bundle.name, candidate]));
    const ranges: { skipRange: string; candidate: Candidate }[] = [];
    for (const { name, replaces, skips = [], skipRange } of entries) {
      const candidate = byName.get(name);
      if (!candidate) continue;
      for (const superseded of replaces ? [replaces, ...skips] : skips)
        keepBest(this.#bySuperseded, superseded, candidate);
      if (skipRange) ranges.push({ skipRange, candidate });
    }
    this.#byRange = new RangeIndex(ranges.sort((a, b) => a.candidate.rank - b.candidate.rank));
  }

  /** The best of all or, given a bundle, of its successors and the bundles of its version. */
  best(from?: Installed): Candidate | undefined {
    if (!from) return this.#ranked[0];
    const version = parseVersion(from.version);
    if (!version) return undefined;
    return [
      this.#bySuperseded.get(from.name),
      this.#byVersion.get(identityOf(version, from.release)),
      this.#byRange.find(version)?.candidate,
    ].reduce((best, each) => (each && (!best || each.rank < best.rank) ? each : best));
  }
}

/** A bundle's version, whose release may stand beside it or in its build metadata. */
type Versioned = Partial<Pick<Installed, "version" | "release">>;

/** Equal for two bundles of one version and release, however each writes it. */
export function versionKey({ version = "", release }: Versioned): string {
  const parsed = parseVersion(version);
  return parsed ? identityOf(parsed, release) : version;
}

export function isLower(a: Versioned, b: Versioned): boolean {
  const [first, second] = [a, b].map(({ version = "", release }) => {
    const parsed = parseVersion(version);
    return parsed && { ...parsed, build: release ?? parsed.build };
  });
  return first !== undefined && second !== undefined && compareReleases(first, second) < 0;
}

/** OLM's order of versions, in which build metadata that can be a release is one. */
function compareReleases(a: Version, b: Version): number {
  return compareVersions(a, b) || compareLists(releaseOf(a), releaseOf(b));
}

function releaseOf({ build = "" }: Version): string[] {
  const parts = build.split(".");
  return build.length <= MAX_RELEASE_CHARACTERS && parts.every(isIdentifier) ? parts : [];
}

function identityOf(version: Version, release = releaseOf(version).join(".")): string {
  return `${version.core.join(".")}-${version.prerelease.join(".")}+${release}`;
}

function byPreference(a: Candidate, b: Candidate): number {
  return (
    Number(a.deprecated) - Number(b.deprecated) ||
    (a.version && b.version ? compareReleases(b.version, a.version) : Number(!a.version) - Number(!b.version)) ||
    // With its default gates OLM has no defined winner here. With BundleReleaseSupport it has this one.
    compareLists(b.bundle.release?.split(".") ?? [], a.bundle.release?.split(".") ?? [])
  );
}

function keepBest(index: Map<string, Candidate>, key: string, candidate: Candidate): void {
  if (candidate.rank < (index.get(key)?.rank ?? Number.POSITIVE_INFINITY)) index.set(key, candidate);
}
