import type { Finding } from "../../api/content.ts";
import { Failure } from "../../api/failure.ts";
import type { Rule } from "../check/rules.ts";
import { placeOf } from "../check/findings.ts";
import { describeExcess, type Limits } from "../limits.ts";
import type { Refusal } from "../read/refusal.ts";
import { countOf, quote } from "../../runtime/wording.ts";

export type RefusedFile = Refusal & { file: string };

const RULE_OF: Record<Refusal["reason"], Rule> = {
  UnreadableCatalog: "file-unreadable",
  LimitExceeded: "limit-exceeded",
};

/** Files of the catalog cannot be read. The message tells of the first, and `findings` of each. */
export class UnreadableFiles extends Failure {
  readonly findings: Finding[];

  /** A `cause` is told in place of them all. */
  constructor(first: RefusedFile, others: RefusedFile[], cause?: Finding) {
    const more = others.length > 0 ? ` (${countOf(others.length, "more file")} cannot be read)` : "";
    super(first.reason, cause?.message ?? `${placeOf(first)}${first.message}${more}`, { retry: "onChange" });
    this.findings = cause
      ? [cause]
      : [first, ...others].map(({ reason, message, file, line }) => ({
          rule: RULE_OF[reason],
          severity: "error",
          message,
          file,
          line,
        }));
  }
}

export function limitExceeded(limit: keyof Limits, limits: Limits, path?: string): Failure {
  const place = path === undefined ? "" : `the path ${quote(path)}: `;
  return new Failure("LimitExceeded", place + describeExcess(limit, limits), { retry: "onChange" });
}
