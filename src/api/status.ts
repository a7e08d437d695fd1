import * as z from "zod";
import { impactSummary } from "./impact-summary.ts";
import { recipe } from "./recipe.ts";
import { exactSource } from "./source.ts";
import { MAX_HISTORY } from "./spec.ts";

export const MAX_TEXT_LENGTH = 4096;
export const MAX_REASON_LENGTH = 64;

const text = z.string().max(MAX_TEXT_LENGTH);
const reason = z.string().max(MAX_REASON_LENGTH).describe("The cause, in one word.");
const hash = z.string().max(71);
const time = z.string().meta({ format: "date-time" });
const count = z.int().min(0);

export const MAX_CA_BUNDLE_LENGTH = 65_536;
export const MAX_HINTS = 128;
export const hints = z.array(z.string().max(71)).max(MAX_HINTS);

export const failureReport = z.object({
  reason,
  message: text.describe("What happened and what to do."),
  retry: z.enum(["withBackoff", "onChange"]).describe("Whether a retry can fix it, or only a change."),
  notBefore: time.optional().describe("The source's Retry-After: no retry comes before this time."),
});

export const revisionSummary = z.object({
  digest: hash.describe("The SHA-256 of the records, as api/v1/all serves them."),
  packages: count.describe("The number of packages."),
  bundles: count.describe("The number of bundles."),
  bytes: count.describe("The size of the records, uncompressed."),
  findings: count.describe("The number of rules broken; api/v1/findings lists them."),
  firstFindings: text.optional().describe("The first few findings."),
  warnings: text.optional().describe("The first few warnings of the package filter. They block nothing."),
});

const revision = z.object({
  ...revisionSummary.shape,
  url: text.describe("The base of this revision's own routes: append /api/v1/all."),
  image: text
    .optional()
    .describe(
      "The same records as an image, by digest, in the service's own registry. A large one follows a moment later.",
    ),
  ...recipe.shape,
  storedAt: time.optional().describe("When this cluster first stored it. Its age counts from then."),
  changes: text.optional().describe("In short, how it differs from the revision that was served before it."),
});

const publication = z.object({
  how: z.enum(["Policy", "Approval", "Pin", "Promotion"]).describe("What let it out."),
  user: text.optional().describe("Who decided, as spec.publish.decision says. Never served over HTTP."),
  isClaimed: z.boolean().optional().describe("Set where no admission policy has checked that name."),
  manager: text.optional().describe("With no user, the field manager that made the edit. Never served over HTTP."),
  decidedAt: time.optional().describe("When they decided."),
  comment: text.optional().describe("The reason that they gave. Never served over HTTP."),
  promotedFrom: text.optional().describe("The context that had verified it. Never served over HTTP."),
  accepted: impactSummary.optional().describe("The impact that was accepted with it."),
});

const publishedRevision = revision.extend({
  publishedAt: time.describe("When it became the served revision."),
  publication: publication.optional().describe("How it went out."),
  verified: z.boolean().optional().describe("Set once its rollout has succeeded, until it is rolled back from."),
});

const missing = z
  .boolean()
  .optional()
  .describe("Set while no replica has a sound copy. It is unpacked again, or dropped if its source no longer has it.");

const earlierRevision = publishedRevision.extend({
  missing,
  sameFilterAs: hash
    .optional()
    .describe(
      "Only in a status that would be too large otherwise: in place of a long filter, the key of the kept revision that shows it.",
    ),
});

export const MAX_HARMED_NAMES = 256;

const harmHold = z.object({
  names: z
    .array(z.string().max(320))
    .max(MAX_HARMED_NAMES)
    .optional()
    .describe("The extensions that must be gone, or resolve without harm. Never served over HTTP."),
  labels: z.record(z.string(), z.string()).describe("The Catalog's labels when the harm was seen."),
  priority: z.int32().optional().describe("Its spec.olm.priority then."),
  catalogSource: text.optional().describe("The name, namespace and priority of its spec.catalogSource then."),
  needsApproval: z
    .boolean()
    .optional()
    .describe("Set when only an approval ends the hold, as after an edit of any of these."),
});

const offering = z.object({
  digest: hash.describe("The served revision."),
  replaces: text
    .optional()
    .describe("The image that a ClusterCatalog of this name serves, until it is this Catalog's."),
  catalogSource: text.optional().describe("The CatalogSource that it was judged as, and the one that this replaces."),
  withoutMirror: z.boolean().optional().describe("Set when it was judged with no spec.olm."),
  approved: z.boolean().optional().describe("Whether an approval or a pin has cleared it."),
  unchecked: z
    .boolean()
    .optional()
    .describe("Set where ClusterExtensions are not a resource, so that none can be harmed."),
  message: text.optional().describe("Why it is kept from OLM. Absent when OLM may have it."),
  impact: impactSummary.optional().describe("What it would do to installed extensions, while it is kept from OLM."),
  harm: harmHold.optional().describe("Present while it is kept from OLM for harm."),
});

export const MAX_USED_APPROVALS = 64;

const approval = z.object({
  state: z
    .enum(["Served", "Pending", "Spent", "NotFound"])
    .optional()
    .describe("How spec.publish.approvedDigest stands. Absent when there is none."),
  message: text.optional().describe("The same in a sentence."),
  used: z
    .array(hash)
    .max(MAX_USED_APPROVALS)
    .describe("The digests that were served under an approval, the latest first."),
  round: z.int32().describe("The highest approvalRound among those approvals."),
});

export const MAX_OVERTAKEN = 10;
export const MAX_FOLLOWED = 256;

const version = z.string().max(256);

const rollout = z.object({
  digest: hash.describe("The revision that it is of."),
  arrived: count.describe("How many affected extensions have settled."),
  progressing: count.describe("How many are on their way."),
  stuck: count.describe("How many have an error."),
  rolledOutAt: time.optional().describe("When all had arrived. It is not followed further."),
  extensions: z
    .array(
      z.object({
        name: z.string().max(320).describe("The ClusterExtension, or a Subscription as NAMESPACE/NAME."),
        from: version.optional().describe("The version that it ran at the publication."),
        predicted: version.optional().describe("The version at the end of its plan then, or how that plan failed."),
        actual: version.optional().describe("The version that it runs."),
        state: z.enum(["Arrived", "Progressing", "Stuck"]).describe("How it stands."),
        message: text.optional().describe("For the first few that are stuck, OLM's own error."),
      }),
    )
    .max(MAX_FOLLOWED)
    .optional()
    .describe("The affected extensions, the stuck ones first. Never served over HTTP."),
});

const proposedRevision = revision.extend({
  reason: z
    .enum([
      ...(["AwaitingApproval", "InvalidCatalog", "Pinned", "Suspended", "Restoring", "ReplicationFailed"] as const),
      ...(["Soaking", "AwaitingWindow", "InvalidWindow", "Overtaken"] as const),
    ])
    .describe("Why it is not served."),
  message: text.describe("The same in a sentence, with what would publish it."),
  until: time.optional().describe("When the wait for its age or for a window ends."),
  heldAt: time.optional().describe("Since when some revision has been held, with no break."),
  impact: impactSummary.optional().describe("What it would do to installed extensions, if the Catalog reaches OLM."),
  harm: harmHold.optional().describe("Present while it is held for harm, which ends only on proof or an approval."),
});

const attempt = z.object({
  ...recipe.shape,
  number: count.describe("Counts this Catalog's attempts."),
  job: z.string().max(63).optional().describe("The Job that runs or ran it."),
  credentials: hash.optional().describe("A salted hash of that Job's credentials. New ones retry a failure at once."),
  digest: hash.optional().describe("The revision that it ended in."),
  failure: failureReport.optional().describe("Why it failed. During a retry, why the try before did."),
  failures: count.optional().describe("How many tries in a row have failed."),
  failedAt: time.optional().describe("When it failed. Absent during a retry."),
  hints: hints.optional().describe("What earlier Jobs learnt about the source, such as layers that hold no catalog."),
});

export const condition = z.object({
  type: z.string().max(64).describe("Ready, Serving, Unpacked, Stalled, OfferedToOLM or RolledOut."),
  status: z.enum(["True", "False", "Unknown"]).describe("Whether the condition holds."),
  reason,
  message: text.describe("The cause in a sentence, with the fix."),
  observedGeneration: z.int().describe("The generation that it was decided from."),
  lastTransitionTime: time.describe("When status last changed."),
});

export const catalogStatus = z.object({
  observedGeneration: z.int().default(-1).describe("The generation that this status describes; -1 before the first."),
  phase: z.enum(["Pending", "Unpacking", "Unpacked", "Failing"]).optional().describe("A summary for people."),
  contentURL: text.optional().describe("Every record of the served revision. It follows new revisions."),
  caBundle: z.string().max(MAX_CA_BUNDLE_LENGTH).optional().describe("The PEM certificates that readers should trust."),
  resolvedSource: exactSource.optional().describe("The exact source of the served revision."),
  revision: publishedRevision.optional().describe("The served revision."),
  proposed: proposedRevision.optional().describe("A newer revision that is stored and readable, but not served."),
  overtaken: z
    .array(proposedRevision.extend({ missing }))
    .max(MAX_OVERTAKEN)
    .optional()
    .describe("Revisions that were proposed before it, newest first. One may still be approved, or come of age."),
  rollout: rollout.optional().describe("How the extensions have fared since the last publication."),
  shortDigest: hash.optional().describe("The first 12 digits of the served revision's digest."),
  history: z
    .array(earlierRevision)
    .max(MAX_HISTORY + 2)
    .optional()
    .describe("Earlier revisions, newest first."),
  approval: approval.optional().describe("What became of approvals. Each is for one publication."),
  offering: offering
    .optional()
    .describe(
      "Whether the served revision may become a ClusterCatalog or a CatalogSource. Absent under the policy Automatic.",
    ),
  catalogSource: text.optional().describe("With spec.catalogSource, the NAMESPACE/NAME that Subscriptions name."),
  resolution: z
    .object({
      request: hash.describe("A hash of the source and the filter."),
      inputs: hash.describe("A hash of the request, the objects that it refers to and the refresh annotation."),
      basis: hash.optional().describe("The same without credentials, which matter only after a failure."),
      failure: failureReport.optional().describe("Why the source could not be resolved."),
    })
    .optional()
    .describe("The outcome of resolving the source last time."),
  attempt: attempt.optional().describe("The newest attempt to unpack. It outlives its Job."),
  restore: attempt.optional().describe("An attempt to unpack again a revision of which no copy is left."),
  lost: hash
    .optional()
    .describe("A served revision that neither a replica nor its source has. Cleared when it is back or replaced."),
  lastHandledRefresh: text.optional().describe("The newest value of the refresh annotation that was acted on."),
  conditions: z
    .array(condition)
    .max(8)
    .meta({ "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["type"] })
    .optional()
    .describe("Ready, Serving and Unpacked; Stalled when retrying cannot help; OfferedToOLM and RolledOut for OLM."),
});

export type CatalogStatus = z.infer<typeof catalogStatus>;
export type Condition = z.infer<typeof condition>;
export type { ImpactSummary } from "./impact-summary.ts";
export type HarmHold = z.infer<typeof harmHold>;
export type Offering = z.infer<typeof offering>;
export type ApprovalStatus = z.infer<typeof approval>;
export type Attempt = z.infer<typeof attempt>;
export type RevisionSummary = z.infer<typeof revisionSummary>;
export type Revision = z.infer<typeof revision>;
export type PublishedRevision = z.infer<typeof publishedRevision>;
export type EarlierRevision = z.infer<typeof earlierRevision>;
export type ProposedRevision = z.infer<typeof proposedRevision>;

/** The proposed revision, or an overtaken one. */
export type WaitingRevision = ProposedRevision & { missing?: boolean };
export type Publication = z.infer<typeof publication>;
export type Rollout = z.infer<typeof rollout>;

/** Every revision that readers, pins and diffs may name: the served one, the waiting ones, then the history. */
export function keptRevisions(status: CatalogStatus): (Revision & Partial<PublishedRevision>)[] {
  return [status.revision, ...waitingRevisions(status), ...(status.history ?? [])].filter((kept) => kept !== undefined);
}

/** The newest first. */
export function waitingRevisions({ proposed, overtaken = [] }: CatalogStatus): WaitingRevision[] {
  return proposed ? [proposed, ...overtaken] : overtaken;
}

/** The newest served revision whose rollout succeeded. */
export function verifiedRevision({ revision, history = [] }: CatalogStatus): PublishedRevision | undefined {
  return [revision, ...history].find((it) => it?.verified);
}

export function conditionOf(status: CatalogStatus, type: string): Condition | undefined {
  return status.conditions?.find((candidate) => candidate.type === type);
}

export const OFFERED = "OfferedToOLM";
export const ROLLED_OUT = "RolledOut";

export function isUnfinished(attempt: Attempt | undefined): attempt is Attempt {
  return attempt !== undefined && !attempt.digest && !attempt.failedAt;
}

/** A time as Kubernetes writes it. */
export function wholeSeconds(time: number): string {
  return new Date(time).toISOString().replace(/\.\d+Z$/, "Z");
}
