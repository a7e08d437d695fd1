import type { Catalog } from "../api/catalog.ts";
import { shorten } from "../api/failure.ts";
import type { ExactSource } from "../api/source.ts";
import { keptRevisions } from "../api/status.ts";
import { removalsOf, summariseDiff } from "../fbc/diff/text.ts";
import { idOf } from "../store/format/revision-id.ts";
import { referenceKey } from "../unpack/unpacker.ts";
import { keyOf } from "./decide/fetch.ts";
import { jobOf } from "./decide/jobs.ts";
import { type Changes, changesKey, copyKey, isAtHand, type Observed, type RevisionName } from "./decide/observed.ts";
import { contenderOf } from "./decide/overtaken.ts";
import type { Reconciler } from "./reconciler.ts";
import { requestOf } from "./resolve/request.ts";

/** Every read of one reconcile. It reads only what is at hand: slow work is done in the background, when `decide` asks. */
export async function observe(catalog: Catalog, reconciler: Reconciler): Promise<Observed> {
  const { references, sources } = reconciler;
  const { metadata, spec, status } = catalog;
  const request = await requestOf(catalog, references, sources);
  const resolving = reconciler.resolver.stateOf(catalog, request);
  const exact = resolving.latest && "exact" in resolving.latest ? resolving.latest.exact : undefined;
  const jobs = reconciler.jobs.list().filter((job) => job.catalog.name === metadata.name && job.kind === "unpack");

  const kept = keptRevisions(status);
  const [uploaded, restored] = [jobOf(status.attempt, { jobs }), jobOf(status.restore, { jobs })].map(
    (job) => job?.result && { digest: job.result.revision.digest, key: job.key },
  );
  const key = exact && keyOf(exact, request, sources);
  const pinned = kept.filter(({ digest }) => digest === spec.publish.pinnedDigest);
  const now = reconciler.now();
  const contender = contenderOf(status, catalog, now);
  const candidates = [
    status.revision,
    status.proposed,
    contender,
    uploaded,
    kept.find((it) => it.key === key),
    ...pinned,
  ];
  const transferred = reconciler.transfers.stateOf(metadata.name);
  const { copies, toFetch } = await copiesOf(catalog, [...candidates, restored], transferred, reconciler);
  const earlier = await copiesOf(
    catalog,
    [...(status.overtaken ?? []), ...(status.history ?? [])],
    transferred,
    reconciler,
  );
  const atHand = (revisions: (RevisionName | undefined)[]): RevisionName[] =>
    revisions.filter((it) => it !== undefined).filter((it) => isAtHand(it, { copies }));
  const changes = await changesOf(catalog, atHand([status.revision, ...pinned]), atHand(candidates), reconciler);

  const images: Observed["images"] = new Map();
  for (const revision of [...kept, ...atHand([uploaded])]) {
    images.set(copyKey(revision), await reconciler.revisions.image(idOf(catalog, revision)));
  }

  const exacts = [exact, ...[status.attempt, status.restore, ...kept].map((recipe) => recipe?.resolvedSource)];
  const versions = await versionsOf(exacts, reconciler);
  return {
    catalog,
    request,
    resolving,
    jobs,
    hasSlot: reconciler.slots.isFreeFor(metadata.name),
    templates: { job: reconciler.jobs.template("job"), controller: reconciler.jobs.template("controller") },
    install: references.install(),
    versions,
    copies: new Map([...earlier.copies, ...copies]),
    changes,
    toFetch,
    earlierToFetch: earlier.toFetch,
    assessed: reconciler.assessor.stateOf(catalog),
    rollout: reconciler.follower.stateOf(catalog),
    checksNames: reconciler.checksNames ?? false,
    images,
    transferred,
    isUnsaved: reconciler.catalogs.isUnsaved?.(metadata.uid) ?? false,
    address: reconciler.address(),
    mirror: reconciler.mirrorStateOf?.(catalog),
    sources,
    now,
  };
}

async function copiesOf(
  catalog: Catalog,
  wanted: (RevisionName | undefined)[],
  { fetches }: Observed["transferred"],
  { revisions }: Reconciler,
): Promise<Pick<Observed, "copies" | "toFetch">> {
  const copies: Observed["copies"] = new Map();
  const toFetch: RevisionName[] = [];
  for (const revision of wanted) {
    if (!revision || copies.has(copyKey(revision))) continue;
    const copy = (await revisions.has(idOf(catalog, revision))) ? "here" : fetches.get(copyKey(revision));
    copies.set(copyKey(revision), copy ?? "unknown");
    if (!copy) toFetch.push(revision);
  }
  return { copies, toFetch };
}

async function changesOf(
  catalog: Catalog,
  froms: RevisionName[],
  tos: RevisionName[],
  { revisions, comparisons }: Reconciler,
): Promise<Map<string, Changes>> {
  const changes = new Map<string, Changes>();
  for (const from of froms) {
    for (const to of tos.filter(({ digest }) => digest !== from.digest)) {
      const pair = changesKey(from, to);
      let known = comparisons.get(pair);
      if (!known) {
        const diff = await revisions.diff(idOf(catalog, from), idOf(catalog, to));
        if (!diff) continue;
        known = { summary: shorten(summariseDiff(diff)), removals: removalsOf(diff) };
        comparisons.set(pair, known);
      }
      changes.set(pair, known);
    }
  }
  return changes;
}

async function versionsOf(
  exacts: (ExactSource | undefined)[],
  { references, sources }: Reconciler,
): Promise<Observed["versions"]> {
  const named = exacts.flatMap((exact) => (exact ? sources.references(exact, references.install()) : []));
  const versions: Observed["versions"] = new Map();
  for (const reference of named) versions.set(referenceKey(reference), await references.version(reference));
  return versions;
}
