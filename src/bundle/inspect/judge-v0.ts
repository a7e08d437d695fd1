// OLM v0 has no renderer and no CRD preflight, and deletes no CRD.
import { printable, quote } from "../../runtime/wording.ts";
import type { Comparison } from "../compare.ts";
import type { BundleFacts } from "../facts.ts";
import { isStuck, type Judged, judge, listOf } from "./judge.ts";

export function judgeForV0(
  comparison: Comparison,
  { unreadable, installModes }: BundleFacts,
  { name, installMode }: { name: string; installMode: string | undefined },
): Judged {
  if (unreadable) throw new Error(`${quote(name)} cannot be read: ${printable(unreadable)}`);
  const isSupported = installMode === undefined || installModes.includes(installMode);
  const renderError = isSupported ? "" : `it does not support the install mode ${installMode} of the OperatorGroup`;
  const judged = judge({ ...comparison, renderError }, { name, skipsPreflight: true, deleted: [] });
  // It validates the resources that exist against the new schema, and refuses the upgrade only if one fails.
  const { unsafe } = comparison;
  const warning = `${quote(name)} is refused if an existing resource does not fit its new CRD: ${listOf(unsafe)}`;
  return unsafe.length > 0 && !isStuck(judged) ? { ...judged, warnings: [warning] } : judged;
}
