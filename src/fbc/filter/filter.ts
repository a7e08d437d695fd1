import type { Finding } from "../../api/content.ts";
import type { PackageFilter } from "../../api/spec.ts";
import type { Rule } from "../check/rules.ts";
import { bundleRecord } from "../check/schemas.ts";
import type { Selection } from "./cut/package.ts";
import { compileGlob } from "./glob.ts";
import { apiNeed, type Need, needsOf } from "./needs.ts";
import { fieldOf, type Fields } from "../read/fields.ts";
import { firstFew, quote } from "../../runtime/wording.ts";

/** What a record means to the filter's warnings. A need is `package "NAME"` or `API "GROUP/VERSION/KIND"`. */
export interface Dependencies {
  package: string;
  kept: boolean;
  line: number;
  provides: string[];
  requires: string[];
}

export function isFiltering(filter: PackageFilter | undefined): filter is PackageFilter {
  return Boolean(filter?.include?.length || filter?.exclude?.length);
}

/** Whether the records of a package are kept. Those of no package always are. */
export function compileFilter({ include = [], exclude = [] }: PackageFilter): (name: string) => boolean {
  const included = include.map(compileGlob);
  const excluded = exclude.map(compileGlob);
  return (name) =>
    name === "" ||
    ((included.length === 0 || included.some((matches) => matches(name))) &&
      !excluded.some((matches) => matches(name)));
}

export function dependenciesOf(
  fields: Fields,
  owner: string,
  kept: boolean,
): Pick<Dependencies, "provides" | "requires"> {
  const properties = fieldOf(fields, "schema") === "olm.bundle" ? bundleRecord(fields, "", []).properties : [];
  const apis = properties.filter(({ type }) => type === "olm.gvk").map(({ value }) => apiNeed(value));
  const textOf = ({ kind, name }: Need): string => `${kind} ${quote(name)}`;
  return {
    provides: [`package ${quote(owner)}`, ...apis.map(textOf)],
    requires: kept ? needsOf(properties).map(textOf) : [],
  };
}

/** Warns of a name that matches nothing, and of a kept package that needs a dropped one. */
export class FilterAudit {
  readonly #filter: Selection;
  readonly #packages = new Set<string>();
  readonly #keptProvide = new Set<string>();
  readonly #droppedProviders = new Map<string, Set<string>>();
  readonly #needs = new Map<string, { need: string; package: string; file: string; line: number }>();

  constructor(filter: Selection) {
    this.#filter = filter;
  }

  add(file: string, { package: name, kept, line, provides, requires }: Dependencies): void {
    this.#packages.add(name);
    for (const need of provides) {
      if (kept) this.#keptProvide.add(need);
      else this.#droppedProviders.set(need, (this.#droppedProviders.get(need) ?? new Set<string>()).add(name));
    }
    for (const need of requires) {
      if (!this.#needs.has(`${name} ${need}`)) this.#needs.set(`${name} ${need}`, { need, package: name, file, line });
    }
  }

  warnings(): Finding[] {
    // An ImageSetConfiguration's packages are selected too, and the cut tells of those.
    const included = this.#filter.isImageSet && this.#filter.select?.length ? [] : this.#unmatched("include");
    return [...included, ...this.#unmatched("exclude"), ...this.#unmet()];
  }

  #unmatched(list: "include" | "exclude"): Finding[] {
    const names = [...this.#packages];
    return (this.#filter[list] ?? [])
      .filter((pattern) => !names.some(compileGlob(pattern)))
      .map((pattern) => warning("filter-matches-nothing", `${list} has ${quote(pattern)}, which matches no package`));
  }

  #unmet(): Finding[] {
    return [...this.#needs.values()].flatMap(({ need, ...place }) => {
      const dropped = this.#droppedProviders.get(need);
      if (!dropped || this.#keptProvide.has(need)) return [];
      const from = need.startsWith("API") ? ` from ${firstFew([...dropped].map(quote))}` : "";
      const message = `package ${quote(place.package)} requires the ${need}${from}, which the filter drops`;
      return { ...warning("filter-drops-dependency", message), ...place };
    });
  }
}

function warning(rule: Rule, message: string): Finding {
  return { rule, severity: "warning", message };
}
