import type { KnownBundle } from "../../plan/extension.ts";
import { bundleKey, type Installer, type Leg } from "../../plan/route.ts";
import { quote } from "../../runtime/wording.ts";
import { compare } from "../compare.ts";
import { type Crd, storageOf } from "../crd/crd.ts";
import type { BundleFacts } from "../facts.ts";
import { isStuck, type Judged, judge, NOTHING_FOUND } from "./judge.ts";
import type { BundleState, Inspector } from "./ports.ts";
import { judgeForV0 } from "./judge-v0.ts";
import { warningsOf } from "./warnings.ts";

/** By name, the CRDs that steps have written or deleted. They point at a bundle, so that a long path holds no schemas. */
type Written = ReadonlyMap<string, { bundle: string; storedVersions: string[] } | "deleted">;

/** By `bundleKey`, how the cluster is once that bundle is reached. */
export type Reached = Map<string, Written>;

export interface Walked {
  /** The legs that OLM gets to. */
  judged: Map<Leg, Judged>;
  reached: Reached;
  /** Why it could not be followed to its end. */
  doubt?: string;
}

const UNTOUCHED: Written = new Map();

/** Follows one extension's legs as OLM would, from the bundles in `starts`. */
export class Walk {
  readonly #extension: Installer;
  readonly #inspector: Inspector;
  readonly #states: ReadonlyMap<string, BundleState>;
  readonly #live = new Map<string, Crd | "absent" | undefined>();
  #last: [key: string, facts: BundleFacts] | undefined;

  constructor(extension: Installer, inspector: Inspector, states: ReadonlyMap<string, BundleState>) {
    this.#extension = extension;
    this.#inspector = inspector;
    this.#states = states;
  }

  /** A leg that no other leads to starts from the cluster as it is, unless `earlier` shows that OLM cannot get there. */
  async along(legs: Leg[], earlier?: { legs: Leg[]; reached: Reached }): Promise<Walked> {
    const walked: Walked = { judged: new Map(), reached: new Map(earlier?.reached) };
    const targets = new Set([...legs, ...(earlier?.legs ?? [])].map(({ to }) => bundleKey(to)));
    let hasEnded = false;
    for (const leg of legs) {
      const from = leg.from && bundleKey(leg.from);
      const written = from === undefined || leg.step === 0 || !targets.has(from) ? UNTOUCHED : walked.reached.get(from);
      if (!written || (hasEnded && leg.step !== undefined)) continue;
      const doubt = this.#whyUnknown(leg);
      if (doubt) return { ...walked, doubt };
      const { judged, after } = await this.#take(leg, written);
      walked.judged.set(leg, judged);
      hasEnded ||= !after && leg.step !== undefined;
      if (after) walked.reached.set(bundleKey(leg.to), after);
    }
    return walked;
  }

  #whyUnknown({ from, to }: Leg): string | undefined {
    const [source, target] = [from, to].map((bundle) => bundle && this.#states.get(bundleKey(bundle)));
    if (target?.kind === "unreadable") return `the bundle ${quote(to.name)} cannot be read: ${target.why}`;
    if (target?.kind === "missing" || !source || !("why" in source)) return undefined;
    return `the bundle that ${quote(to.name)} would replace cannot be read: ${source.why}`;
  }

  async #take({ from: source, to: target }: Leg, written: Written): Promise<{ judged: Judged; after?: Written }> {
    const { name } = target;
    const state = this.#states.get(bundleKey(target));
    if (state?.kind === "missing") {
      const harm = {
        harm: "BundleUnavailable" as const,
        message: `OLM cannot pull ${quote(name)}: ${state.why}`,
        subjects: [],
      };
      return { judged: { ...NOTHING_FOUND, harms: [harm] } };
    }
    const { installMode, skipsPreflight, isBoxcutter, isV0 } = this.#extension;
    const { surroundings } = this.#inspector;
    const from = source && (await this.#factsOf(source));
    const to = await this.#factsOf(target);
    const live = await this.#crdsOf(from, to, source, written);
    const comparison = compare({ from, to, live, installMode: installMode ?? "AllNamespaces" });
    // Boxcutter knows no annotation that spares an object.
    const doomed = (isV0 ? [] : comparison.crdsRemoved)
      .flatMap((crd) => live.get(crd) ?? [])
      .filter(({ isKept }) => isBoxcutter || !isKept);
    const deleted = await Promise.all(
      doomed.map(async (crd) => ({ name: crd.name, resources: await surroundings.countResources?.(crd) })),
    );
    const judged = isV0
      ? judgeForV0(comparison, to, { name, installMode })
      : judge(comparison, { name, skipsPreflight, deleted });
    if (isStuck(judged)) return { judged };

    judged.warnings.push(
      ...(await warningsOf(
        { name, extension: this.#extension, from, to, gainedRules: judged.gainedRules },
        surroundings,
      )),
    );
    const after = new Map(written);
    for (const crd of doomed) after.set(crd.name, "deleted");
    for (const crd of to.crds) {
      const storedVersions = [...new Set([...(live.get(crd.name)?.storedVersions ?? []), ...storageOf(crd)])];
      after.set(crd.name, { bundle: bundleKey(target), storedVersions });
    }
    return { judged, after };
  }

  /** The CRDs of either bundle, as the cluster has them after the steps so far. */
  async #crdsOf(
    from: BundleFacts | undefined,
    to: BundleFacts,
    source: KnownBundle | undefined,
    written: Written,
  ): Promise<Map<string, Crd>> {
    const { bundles, surroundings } = this.#inspector;
    const live = new Map<string, Crd>();
    for (const name of new Set([...(from?.crds ?? []), ...to.crds].map((crd) => crd.name))) {
      const step = written.get(name);
      if (step === "deleted") continue;
      if (!step && !this.#live.has(name)) this.#live.set(name, await surroundings.crd?.(name));
      const holder = step && (!source || step.bundle !== bundleKey(source)) ? await bundles.facts(step.bundle) : from;
      const crd = (step ? undefined : this.#live.get(name)) ?? holder?.crds.find((each) => each.name === name);
      if (typeof crd === "object")
        live.set(name, { ...crd, storedVersions: step?.storedVersions ?? crd.storedVersions });
    }
    return live;
  }

  /** Each leg's target is the next one's source. */
  async #factsOf(bundle: KnownBundle): Promise<BundleFacts> {
    const key = bundleKey(bundle);
    if (this.#last?.[0] !== key) this.#last = [key, await this.#inspector.bundles.facts(key)];
    return this.#last[1];
  }
}
