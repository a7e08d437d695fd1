import { compareCores, compareVersions, parseVersion, type Version } from "../fbc/versions/version.ts";

export type Constraint = (version: Version) => boolean;

/** A version of which only the first `given` numbers were written. The rest are zero. */
interface Pattern extends Version {
  given: number;
}

type Operator = (version: Version, pattern: Pattern) => boolean;

const MAX_CHARACTERS = 512;
const MAX_ALTERNATIVES = 32;
const MAX_VERSION_CHARACTERS = 256;

const LENIENT_VERSION = /^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?([-+].*)?$/;
const TERM = /^([<>=!~^]*)v?([\dxX*]+(?:\.[\dxX*]+){0,2})([-+].*)?$/;
const HYPHEN_RANGE = /(v?[\dxX*][\w.*+-]*) - (v?[\dxX*][\w.*+-]*)/g;

const atLeast: Operator = (version, pattern) => compareVersions(version, pattern) >= 0;

/** Where a pattern stops after its major or minor, so does the comparison. */
const orderOf = (version: Version, pattern: Pattern): number =>
  pattern.given === 1 || pattern.given === 2
    ? compareCores(version, pattern, pattern.given)
    : compareVersions(version, pattern);

const atMost: Operator = (version, pattern) =>
  (pattern.given === 0 ? compareCores(version, pattern, 2) : orderOf(version, pattern)) <= 0;

const tilde: Operator = (version, pattern) => {
  const { given, core } = pattern;
  const unbounded = (given === 0 || given === 3) && core.every((number) => number === "0");
  return atLeast(version, pattern) && (unbounded || compareCores(version, pattern, Math.min(given, 2)) === 0);
};

const caret: Operator = (version, pattern) => {
  const significant = pattern.core.findIndex((number) => number !== "0") + 1;
  return atLeast(version, pattern) && compareCores(version, pattern, significant || pattern.given || 3) === 0;
};

const equal: Operator = (version, pattern) =>
  pattern.given < 3 ? tilde(version, pattern) : compareVersions(version, pattern) === 0;

const unequal: Operator = (version, pattern) =>
  orderOf(version, pattern) !== 0 || (pattern.given === 2 && version.prerelease.join() !== pattern.prerelease.join());

const OPERATORS: ReadonlyMap<string, Operator> = new Map<string, Operator>([
  ["", equal],
  ["=", equal],
  ["!=", unequal],
  [">", (version, pattern) => orderOf(version, pattern) > 0],
  ["<", (version, pattern) => compareVersions(version, pattern) < 0],
  [">=", atLeast],
  ["=>", atLeast],
  ["<=", atMost],
  ["=<", atMost],
  ["~", tilde],
  ["~>", tilde],
  ["^", caret],
]);

/** A range in the grammar of Go's Masterminds/semver 3.5, with its oddities, as OLM and Flux read one. */
export function parseConstraint(text: string): Constraint | undefined {
  if (text.length > MAX_CHARACTERS) return undefined;
  const alternatives = text
    .replace(/[ \t\n\f\r]+/g, " ")
    .replace(HYPHEN_RANGE, ">=$1 <=$2")
    .split("||")
    .map(parseAlternative);
  if (alternatives.length > MAX_ALTERNATIVES || alternatives.includes(undefined)) return undefined;
  return (version) => alternatives.some((holds) => holds?.(version));
}

/** Also takes a leading `v`, leading zeros, and a missing minor or patch, as that library does. */
export function parseLenientVersion(text: string): Version | undefined {
  const [, major, minor = "0", patch = "0", rest = ""] = LENIENT_VERSION.exec(text) ?? [];
  if (major === undefined || text.length > MAX_VERSION_CHARACTERS) return undefined;
  return parseVersion([major, minor, patch].map((number) => number.replace(/^0+(?=\d)/, "")).join(".") + rest);
}

function parseAlternative(text: string): Constraint | undefined {
  const words = text
    .trim()
    .replace(/([<>=~^]) (?=[v\dxX*])/g, "$1")
    .split(/ ?, ?| /);
  const terms = words.flatMap((word) => parseTerm(word) ?? []);
  if (terms.length < words.length) return undefined;
  const takesPrereleases = terms.some(({ pattern }) => pattern.prerelease.length > 0);
  return (version) =>
    (takesPrereleases || version.prerelease.length === 0) &&
    terms.every(({ operator, pattern }) => operator(version, pattern));
}

function parseTerm(word: string): { operator: Operator; pattern: Pattern } | undefined {
  const [, symbol = "", written, rest = ""] = TERM.exec(word) ?? [];
  if (written === undefined) return undefined;
  const parts = written.split(".");
  const given = [...parts, "*"].findIndex((part) => /^[xX*]$/.test(part));
  const version = parseLenientVersion((parts.slice(0, given).join(".") || "0") + rest);
  const operator = OPERATORS.get(symbol);
  return version && operator && { operator, pattern: { ...version, given } };
}
