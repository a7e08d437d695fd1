import type { Finding } from "../../../api/content.ts";
import { firstFew, quote } from "../../../runtime/wording.ts";
import type { JsonProperty } from "../../graph/graph.ts";
import { parseRange, rangeHolds } from "../../versions/range.ts";
import { parseVersion } from "../../versions/version.ts";
import { type Need, needsOf } from "../needs.ts";

export interface JudgedBundle {
  package: string;
  name: string;
  version?: string;
  apis?: string[];
  properties?: JsonProperty[];
  isKept: boolean;
}

/** Warns once for each package and need that only bundles which are cut would meet. */
export function cutDependencies(bundles: JudgedBundle[]): Finding[] {
  const providers = new Map<string, JudgedBundle[]>();
  for (const bundle of bundles) {
    for (const key of [`package ${bundle.package}`, ...(bundle.apis ?? []).map((api) => `API ${api}`)]) {
      providers
        .set(key, providers.get(key) ?? [])
        .get(key)
        ?.push(bundle);
    }
  }
  const seen = new Set<string>();
  return bundles.flatMap(({ package: owner, name, properties = [], isKept }) => {
    const declared = properties.filter(([type]) => isKept && /required$|constraint$/.test(type));
    return needsOf(declared.map(([type, json]) => ({ type, value: JSON.parse(json) }))).flatMap((need) => {
      const text = `${need.kind} ${quote(need.name)}${need.range ? ` in the range ${quote(need.range)}` : ""}`;
      if (seen.has(`${owner} ${text}`)) return [];
      seen.add(`${owner} ${text}`);
      const meeting = (providers.get(`${need.kind} ${need.name}`) ?? []).filter(isWithin(need));
      if (meeting.length === 0 || meeting.some((each) => each.isKept)) return [];
      const cut = firstFew(meeting.map((each) => quote(each.name)));
      const message = `bundle ${quote(name)} requires the ${text}, and the filter cuts all that would do: ${cut}; widen that package's versions or channels`;
      return { rule: "filter-drops-dependency", severity: "warning", message, package: owner } as const;
    });
  });
}

function isWithin({ range: written }: Need): (bundle: JudgedBundle) => boolean {
  const range = written ? parseRange(written) : undefined;
  return ({ version = "" }) => !range || rangeHolds(range, parseVersion(version));
}
