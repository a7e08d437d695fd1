import type { CatalogSpec } from "../api/spec.ts";
import type { Change } from "./changes.ts";

type Decision = NonNullable<CatalogSpec["publish"]["decision"]>;

/** Who makes a change, why, and what they were shown. */
export type Signature = Pick<Decision, "user" | "at" | "reason" | "accepted" | "skipWindows">;

const NO_IMPACT = { verdict: null, harms: null, names: null, catalogOnly: null, incomplete: null };
/** A merge patch leaves what it does not name, and nothing of the last decision may stay. */
const BLANK = { user: null, at: null, reason: null, accepted: null, skipWindows: null, promotedFrom: null };

/** The change with its record. The lines for git name nobody, since another will apply them. */
export function signed(change: Change, signature: Signature): Change {
  const { decision, patch, manifest = { notes: [], lines: patch } } = change;
  if (!decision) return change;
  const { reason, skipWindows, accepted } = signature;
  const whole = defined({ ...decision, ...signature, accepted: accepted && { ...NO_IMPACT, ...defined(accepted) } });
  const isWorthALine = reason ?? skipWindows ?? decision.promotedFrom;
  const lines = isWorthALine
    ? including(manifest.lines, defined({ ...decision, reason, skipWindows }))
    : manifest.lines;
  return { ...change, patch: including(patch, { ...BLANK, ...whole }), manifest: { ...manifest, lines } };
}

function including(patch: Change["patch"], decision: object): Change["patch"] {
  return { ...patch, spec: { ...patch.spec, publish: { ...patch.spec?.publish, decision } } };
}

function defined(fields: object): object {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
}
