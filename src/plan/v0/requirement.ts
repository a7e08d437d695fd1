import * as z from "zod";
import { textOf } from "../../fbc/read/fields.ts";
import { parseRange, rangeHolds } from "../../fbc/versions/range.ts";
import { parseVersion } from "../../fbc/versions/version.ts";
import { printable, quote } from "../../runtime/wording.ts";
import { apiOf, type Bundle, Prevented, type Property, valuesOf } from "./bundle.ts";
import { compileCel } from "./cel.ts";

/** One bundle of a solution must match it. */
export interface Requirement {
  /** Follows "requires". */
  text: string;
  /** Set where only that package can match. */
  package?: string;
  matches(bundle: Bundle): boolean;
}

interface Constraint {
  failureMessage?: string | null;
  gvk?: unknown;
  package?: unknown;
  cel?: { rule?: string | null } | null;
  all?: Compound;
  any?: Compound;
  not?: Compound;
}
type Compound = { constraints?: Constraint[] | null } | null;

const MAX_CONSTRAINT_BYTES = 2 ** 17;
const TYPES = new Set(["olm.package.required", "olm.gvk.required", "olm.label.required", "olm.constraint"]);

const word = z.string().nullish();
const constraint: z.ZodType<Constraint> = z.lazy(() => {
  const compound = z.strictObject({ constraints: z.array(constraint).nullish() }).nullish();
  return z.strictObject({
    failureMessage: word,
    gvk: z.strictObject({ group: word, version: word, kind: word }).nullish(),
    package: z.strictObject({ packageName: word, versionRange: word }).nullish(),
    cel: z.strictObject({ rule: word }).nullish(),
    all: compound,
    any: compound,
    not: compound,
  });
});

export function isRequirement({ type }: Pick<Property, "type">): boolean {
  return TYPES.has(type);
}

export function requirementOf({ type, value }: Property): Requirement {
  if (type === "olm.package.required") return ofPackage(value);
  if (type === "olm.gvk.required") return ofApi(value);
  if (type === "olm.label.required") return ofLabel(value);
  if (JSON.stringify(value).length > MAX_CONSTRAINT_BYTES) throw new Prevented("its olm.constraint is too large");
  const { data, error } = constraint.safeParse(value);
  if (error) throw new Prevented(`its olm.constraint is malformed: ${printable(error.issues[0]?.message ?? "")}`);
  const found = ofConstraint(data);
  return data.failureMessage ? { ...found, text: `${found.text} (${printable(data.failureMessage)})` } : found;
}

/** False for a range that does not parse, which is how OLM takes a `skipRange`. */
export function isInRange(version: string, range: string | undefined): boolean {
  return range !== undefined && (compileRange(range)?.(version) ?? false);
}

function compileRange(written: string): ((version: string) => boolean) | undefined {
  const range = parseRange(written);
  return (
    range &&
    ((text) => {
      const version = parseVersion(text);
      return !!version && rangeHolds(range, version);
    })
  );
}

function ofPackage(value: unknown): Requirement {
  const packageName = textOf(value, "packageName");
  const versionRange = textOf(value, "versionRange");
  const holds = compileRange(versionRange);
  if (!holds) throw new Prevented(`${quote(versionRange)}, which it asks of ${quote(packageName)}, is not a range`);
  return {
    text: `package ${quote(packageName)} in the range ${quote(versionRange)}`,
    package: packageName,
    matches: (bundle) => bundle.package === packageName && holds(bundle.version),
  };
}

function ofApi(value: unknown): Requirement {
  const api = apiOf(value);
  return { text: `the API ${quote(api)}`, matches: ({ apis }) => apis.includes(api) };
}

function ofLabel(value: unknown): Requirement {
  const label = textOf(value, "label");
  return {
    text: `the label ${quote(label)}`,
    matches: ({ properties }) => valuesOf(properties, "olm.label").some((it) => textOf(it, "label") === label),
  };
}

/** A compound tests one bundle at a time. */
function ofConstraint({ gvk, package: range, all, any, not, cel }: Constraint): Requirement {
  if (gvk) return ofApi(gvk);
  if (range) return ofPackage(range);
  const compound = all ?? any ?? not;
  if (compound) {
    const parts = (compound.constraints ?? []).map(ofConstraint);
    const count = (bundle: Bundle): number => parts.filter((part) => part.matches(bundle)).length;
    return {
      text: `one bundle with ${all ? "all" : any ? "any" : "none"} of [${parts.map((part) => part.text).join(", ")}]`,
      matches: (bundle) => (all ? count(bundle) === parts.length : any ? count(bundle) > 0 : count(bundle) === 0),
    };
  }
  if (!cel) throw new Prevented("its olm.constraint is empty");
  const holds = compileCel(cel.rule ?? "");
  return { text: `a bundle for which ${quote(cel.rule ?? "")} holds`, matches: ({ properties }) => holds(properties) };
}
