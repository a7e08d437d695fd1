import type { Finding } from "../../api/content.ts";
import type { PackageFilter } from "../../api/spec.ts";
import type { Rule } from "../check/rules.ts";
import { bundleRecord, gvkProperty, requiredPackageProperty } from "../check/schemas.ts";
import { anything, listOf, struct } from "../check/shape.ts";
import { compileGlob } from "./glob.ts";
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
  const valuesOf = (wanted: string): unknown[] =>
    properties.filter(({ type }) => type === wanted).map(({ value }) => value);
  const provides = [`package ${quote(owner)}`, ...valuesOf("olm.gvk").map(apiNeed)];
  if (!kept) return { provides, requires: [] };
  return {
    provides,
    requires: [
      ...valuesOf("olm.package.required").map(packageNeed),
      ...valuesOf("olm.gvk.required").map(apiNeed),
      ...valuesOf("olm.constraint").flatMap(constraintNeeds),
    ],
  };
}

function packageNeed(value: unknown): string {
  return `package ${quote(requiredPackageProperty(value, "", []).packageName)}`;
}

function apiNeed(value: unknown): string {
  const { group, version, kind } = gvkProperty(value, "", []);
  return `API ${quote(`${group}/${version}/${kind}`)}`;
}

const constraint = struct({ package: anything, gvk: anything, all: struct({ constraints: listOf(anything) }) });

/** Only what must hold: a choice, a negation or a CEL rule may be met in another way. */
function constraintNeeds(value: unknown): string[] {
  const { package: required, gvk, all } = constraint(value, "", []);
  return [
    ...(required ? [packageNeed(required)] : []),
    ...(gvk ? [apiNeed(gvk)] : []),
    ...all.constraints.flatMap(constraintNeeds),
  ];
}

/** Warns of a name that matches nothing, and of a kept package that needs a dropped one. */
export class FilterAudit {
  readonly #filter: PackageFilter;
  readonly #packages = new Set<string>();
  readonly #keptProvide = new Set<string>();
  readonly #droppedProviders = new Map<string, Set<string>>();
  readonly #needs = new Map<string, { need: string; package: string; file: string; line: number }>();

  constructor(filter: PackageFilter) {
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
    return [...this.#unmatched("include"), ...this.#unmatched("exclude"), ...this.#unmet()];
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
