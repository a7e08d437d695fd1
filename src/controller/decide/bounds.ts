import type { CatalogSpec } from "../../api/spec.ts";
import { type CatalogStatus, MAX_REASON_LENGTH, MAX_TEXT_LENGTH } from "../../api/status.ts";
import { stableJson } from "../../runtime/stable-json.ts";
import { printable } from "../../runtime/printable.ts";

/** Half of what etcd takes for an object, which also holds the spec and kubectl's copy of it. */
export const MAX_STATUS_BYTES = 768 * 1024;
/** In a status that would not fit otherwise, a longer filter is written once, however many earlier revisions have it. */
const LONG_FILTER_BYTES = 2048;
/** A message ends with its fix, so the cut comes before that. */
const TAIL_BYTES = 400;

const TEXT_LIMITS = new Map([
  ["reason", MAX_REASON_LENGTH],
  ["message", MAX_TEXT_LENGTH],
  ["firstFindings", MAX_TEXT_LENGTH],
  ["warnings", MAX_TEXT_LENGTH],
  ["changes", MAX_TEXT_LENGTH],
  ...["user", "manager", "comment", "promotedFrom"].map((key) => [key, MAX_TEXT_LENGTH] as const),
  ...["from", "predicted", "actual"].map((key) => [key, 256] as const),
]);

/** The one place that makes a status fit the CRD and etcd, whatever texts, source and filter it was built from. */
export function bounded(status: CatalogStatus, spec: CatalogSpec): CatalogStatus {
  let fitting: CatalogStatus = JSON.parse(JSON.stringify(status), (key, value: unknown) => {
    const limit = TEXT_LIMITS.get(key);
    return limit && typeof value === "string" ? clipped(printable(value), limit) : value;
  });
  for (;;) {
    if (bytesOf(fitting) <= MAX_STATUS_BYTES) return fitting;
    const short = withSharedFilters(fitting);
    const { history = [], overtaken = [] } = fitting;
    const spare = [...history, ...overtaken.toReversed()].findLast(
      ({ digest }) => digest !== spec.publish.pinnedDigest,
    );
    if (!spare || bytesOf(short) <= MAX_STATUS_BYTES) return short;
    const without = <T>(list: T[]): T[] | undefined =>
      list.some((it) => it !== spare) ? list.filter((it) => it !== spare) : undefined;
    fitting = { ...fitting, history: without(history), overtaken: without(overtaken) };
  }
}

function withSharedFilters(status: CatalogStatus): CatalogStatus {
  const { revision: served } = status;
  const holders = new Map(served?.filter && [[stableJson(served.filter), served.key]]);
  const history = status.history?.map((revision) => {
    if (!revision.filter || bytesOf(revision.filter) < LONG_FILTER_BYTES) return revision;
    const filter = stableJson(revision.filter);
    const sameFilterAs = holders.get(filter);
    if (sameFilterAs) return { ...revision, filter: undefined, sameFilterAs };
    holders.set(filter, revision.key);
    return revision;
  });
  return { ...status, history };
}

/** Also replaces half a surrogate pair, as the API server would: a status must read back as it was written. */
function clipped(text: string, limit: number): string {
  const bytes = Buffer.from(text);
  if (bytes.length <= limit) return bytes.toString();
  const tail = Math.min(TAIL_BYTES, limit >> 2);
  // A character that is cut reads as replacement characters of three bytes each.
  const head = bytes.toString("utf8", 0, limit - tail - 16);
  return `${head}…${bytes.toString("utf8", bytes.length - tail)}`;
}

function bytesOf(value: object): number {
  return Buffer.byteLength(JSON.stringify(value));
}
