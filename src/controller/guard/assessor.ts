import type { Catalog } from "../../api/catalog.ts";
import { listingOf } from "../../api/content.ts";
import { messageOf } from "../../api/failure.ts";
import { keptRevisions, type Revision, waitingRevisions } from "../../api/status.ts";
import { type Inspected, inspectImpact } from "../../bundle/inspect/inspect.ts";
import { type KnownAccount, reachesOlm } from "../../guard/account.ts";
import type { Judgement } from "../../guard/harm-hold.ts";
import { heldFor, impactOfMove, type Move, type MoveImpact } from "../../guard/move.ts";
import type { Standing } from "../../guard/offering.ts";
import { presentOffer } from "../../guard/offers.ts";
import { uses } from "../../guard/survey.ts";
import type { Extension } from "../../plan/extension.ts";
import type { Impact } from "../../plan/impact.ts";
import { homeOf } from "../../plan/known-bundles.ts";
import { unknownVerdict, type Verdict, verdictOf } from "../../plan/verdict.ts";
import { changesKey, type RevisionName } from "../decide/observed.ts";
import type { Ports } from "../reconciler.ts";
import { WorkQueue } from "../../runtime/work-queue.ts";
import { type AccountChange, type Accountant, type Changed, statesOf } from "./accountant.ts";
import { earliest, IMPACT_GRACE_MS } from "../schedule.ts";
import type { BundleJobs } from "./bundle-jobs.ts";
import { placeReader } from "./read.ts";

/** No event tells that a catalog can be read again. */
const RETRY_MS = 10_000;
/** Nor that a CRD has changed. */
const REINSPECT_MS = 30_000;
/** Nor that a Job has uploaded to another replica, or that a slot is free. */
const PENDING_MS = 1000;

/** What is known, without waiting, of what one Catalog's moves would do. */
export interface Assessed {
  standing: Standing;
  /** Set when one judgement holds for every move, as when the Catalog does not reach OLM. */
  always?: Judgement;
  /** By `changesKey`, those that have been worked out and still hold. */
  verdicts: Map<string, Verdict>;
  /** Since when one that was asked for has been missing, or the cluster unreadable. */
  pendingSince?: number;
}

interface Assessment {
  catalog: Catalog;
  to: Revision;
  askedAt: number;
  /** `againInMs` is set where it may change with no event. */
  result?: { verdict: Verdict; touched: Extension[]; againInMs?: number };
}

interface Parts {
  accountant: Accountant;
  bundleJobs: BundleJobs;
  requeue: (name: string) => void;
  signal: AbortSignal;
}

/** Works out impacts in the background, and keeps each until something changes that it depends on. */
export class Assessor {
  readonly #ports: Ports;
  readonly #accountant: Accountant;
  readonly #bundleJobs: BundleJobs;
  readonly #requeue: (name: string) => void;
  readonly #queue: WorkQueue;
  /** By Catalog, the moves from its served revision that were asked for. */
  readonly #assessments = new Map<string, Assessment[]>();
  readonly #pendingSince = new Map<string, number>();
  #unreadableSince: number | undefined;

  constructor(ports: Ports, { accountant, bundleJobs, requeue, signal }: Parts) {
    this.#ports = ports;
    this.#bundleJobs = bundleJobs;
    this.#accountant = accountant;
    this.#requeue = requeue;
    this.#queue = new WorkQueue({
      work: (name) => this.#work(name),
      onError: (name, error) => ports.log.error({ catalog: name }, `cannot work out an impact: ${messageOf(error)}`),
      signal,
    });
    accountant.onChange((change) => this.#invalidate(change));
  }

  stateOf(catalog: Catalog): Assessed {
    const { name } = catalog.metadata;
    const account = this.#accountant.current();
    const verdicts = new Map<string, Verdict>();
    if (account.kind === "absent" || !reachesOlm(account, name))
      return { standing: { kind: "withoutOlm" }, always: { kind: "notOffered" }, verdicts };
    if (account.kind === "unreadable") {
      const always = unknownVerdict(account.publicWhy);
      return { standing: { kind: "unknown" }, always, verdicts, pendingSince: this.#unreadableSince };
    }
    for (const assessment of this.#assessments.get(name) ?? []) {
      const { to, result } = assessment;
      if (result && this.#isFor(assessment, catalog, to))
        verdicts.set(changesKey(catalog.status.revision, to), result.verdict);
    }
    return { standing: standingOf(account, name), verdicts, pendingSince: this.#pendingSince.get(name) };
  }

  /** Asks for the moves from the served revision to these, and forgets all others of this Catalog. */
  assess(catalog: Catalog, targets: Revision[]): void {
    const { name } = catalog.metadata;
    if (targets.length === 0) return this.forget(name);
    const known = this.#assessments.get(name) ?? [];
    const wanted = targets.map(
      (to) => known.find((it) => this.#isFor(it, catalog, to)) ?? { catalog, to, askedAt: this.#ports.now() },
    );
    this.#assessments.set(name, wanted);
    if (wanted.every(({ result }) => result)) return void this.#pendingSince.delete(name);
    if (!this.#pendingSince.has(name)) this.#pendingSince.set(name, this.#ports.now());
    if (wanted.some((it) => !known.includes(it))) this.#queue.add(name);
  }

  forget(name: string): void {
    this.#assessments.delete(name);
    this.#pendingSince.delete(name);
  }

  /** Something has happened that may settle one of its verdicts, as when bundles have arrived. */
  wake(name: string): void {
    if (this.#assessments.has(name)) this.#queue.add(name);
  }

  /** Works one out now. Undefined where the Catalog does not reach OLM. */
  async impactOf(name: string, move: Move): Promise<Impact | undefined> {
    const [account, catalog] = [this.#accountant.current(), this.#ports.catalogs.get(name)];
    const to = catalog && keptRevisions(catalog.status).find(({ digest }) => digest === move.to);
    if (account.kind !== "known" || !reachesOlm(account, name)) return undefined;
    if (!catalog || !to) throw new Error(`catalog "${name}" does not keep that revision`);
    return this.#impactOf(account, catalog, move.from, to);
  }

  /** Whether those verdicts of a Catalog still hold. */
  holds(name: string, { verdicts }: Assessed): boolean {
    this.#accountant.current();
    const current = this.#assessments.get(name)?.map(({ result }) => result?.verdict) ?? [];
    return [...verdicts.values()].every((verdict) => current.includes(verdict));
  }

  /** A wait may take days, in which CRDs change unseen, so an impact is judged again when it ends. */
  #isFor(assessment: Assessment, catalog: Catalog, to: RevisionName): boolean {
    const end = Date.parse(waitingRevisions(catalog.status).find(({ digest }) => digest === to.digest)?.until ?? "");
    return isFor(assessment, catalog, to) && !(assessment.askedAt < end && end <= this.#ports.now());
  }

  async #work(name: string): Promise<number | undefined> {
    const account = this.#accountant.current();
    if (account.kind !== "known") return undefined;
    const assessments = this.#assessments.get(name) ?? [];
    const delays: (number | undefined)[] = [];
    for (const assessment of assessments) {
      const { catalog, to, result: earlier } = assessment;
      if (earlier && earlier.againInMs === undefined) continue;
      const impact = await this.#impactOf(account, catalog, catalog.status.revision?.digest, to);
      const againInMs = this.#againInMs(catalog, impact);
      delays.push(againInMs);
      const isInGrace = this.#ports.now() < (this.#pendingSince.get(name) ?? 0) + IMPACT_GRACE_MS;
      if (impact.isPending && !earlier && isInGrace) continue;
      const verdict = verdictOf(impact);
      const isNews = !earlier || JSON.stringify(verdict) !== JSON.stringify(earlier.verdict);
      assessment.result = { verdict: isNews ? verdict : earlier.verdict, touched: impact.touched, againInMs };
      if (isNews) this.#requeue(name);
    }
    return earliest(...delays);
  }

  async #impactOf(
    account: KnownAccount,
    catalog: Catalog,
    from: string | undefined,
    to: Revision,
  ): Promise<MoveImpact & Inspected> {
    const survey = { ...account, read: placeReader(this.#ports, { catalog, revision: to }) };
    const impact = await impactOfMove(survey, listingOf(catalog), { from, to: to.digest });
    if (catalog.spec.publish.inspectBundles === false) return inspectImpact(impact, undefined);
    // Its pull secrets may have changed since the assessment was asked for.
    const bundles = this.#bundleJobs.sourceFor(this.#ports.catalogs.get(catalog.metadata.name) ?? catalog, to);
    return inspectImpact(impact, { bundles, surroundings: this.#ports.installation?.surroundings ?? {} });
  }

  #againInMs(catalog: Catalog, { isPending, hasFailedRead, mayChange }: MoveImpact & Inspected): number | undefined {
    const retryAt = mayChange ? this.#bundleJobs.retryAt(catalog) : undefined;
    return earliest(
      isPending ? PENDING_MS : undefined,
      hasFailedRead ? RETRY_MS : undefined,
      mayChange ? REINSPECT_MS : undefined,
      retryAt && retryAt - this.#ports.now(),
    );
  }

  #invalidate(change: AccountChange): void {
    const account = this.#accountant.current();
    this.#unreadableSince = account.kind === "unreadable" ? (this.#unreadableSince ?? this.#ports.now()) : undefined;
    if (change === "everything") this.#pendingSince.clear();
    const outdated = new Set(
      change === "everything"
        ? this.#ports.catalogs.list().map(({ metadata }) => metadata.name)
        : [...statesOf(change.offers), ...statesOf(change.feeds)].map(({ name }) => name),
    );
    if (change !== "everything" && account.kind === "known") {
      if (change.v0 === "inputs") for (const { catalog } of account.v0.feeds) outdated.add(catalog);
      for (const [name, assessments] of this.#assessments) {
        if (assessments.some((it) => dependsOn(it, change, account))) outdated.add(name);
      }
    }
    for (const name of outdated) {
      this.#assessments.delete(name);
      if (this.#ports.catalogs.get(name)) this.#requeue(name);
    }
  }
}

function isFor({ catalog, to }: Assessment, wanted: Catalog, target: RevisionName): boolean {
  const [had, has] = [catalog, wanted].map(({ metadata, spec, status }) =>
    JSON.stringify([
      metadata.uid,
      spec.catalogSource,
      spec.publish.inspectBundles,
      status.revision?.digest,
      heldFor(status, to.digest),
    ]),
  );
  return to.digest === target.digest && had === has;
}

function standingOf({ feeds, v0 }: KnownAccount, name: string): Standing {
  const feed = feeds.find((each) => each.name === name);
  const source = v0.feeds.find(({ catalog }) => catalog === name);
  const isOwned = [feed, source].every((each) => each?.isOwned ?? true);
  return { kind: isOwned ? "offered" : "waiting", replaces: feed?.replaces, catalogSource: source?.mark };
}

/** Whether that change may alter the assessment's verdict. One that is still being worked out may touch any extension. */
function dependsOn(
  { catalog, result }: Assessment,
  change: Exclude<AccountChange, "everything">,
  account: KnownAccount,
): boolean {
  const { name } = catalog.metadata;
  const own = [...account.feeds, ...account.offers].filter((each) => each.name === name);
  const touched = result?.touched ?? account.extensions;
  const hasBearing = (extension: Extension): boolean =>
    homeOf(extension) === name || own.some((it) => uses(extension, it));
  const matters = (changed: Changed<Extension>): boolean =>
    touched.some((it) => it.name === changed[0]?.name) || (isReshaped(changed) && statesOf([changed]).some(hasBearing));
  const others = [...statesOf(change.offers), ...statesOf(change.feeds)];
  // A first revision answers for the extensions that are left with no other catalog.
  const isFirst = !presentOffer(account.offers, name);
  const hasGone = ([before, after]: Changed<(typeof own)[number]>): boolean =>
    !!before && account.extensions.some((it) => uses(it, before) && !(after && uses(it, after)));
  return (
    change.extensions.some(matters) ||
    others.some((other) => touched.some((extension) => uses(extension, other))) ||
    (isFirst && change.offers.some(hasGone))
  );
}

/** Whether a move that did not touch it may touch it now. An upgrade alone does not bring that about. */
function isReshaped(changed: Changed<Extension>): boolean {
  const [before, after] = changed.map(
    (it) => it && JSON.stringify([it.package, it.selector, homeOf(it), !it.installed]),
  );
  return before !== after;
}
