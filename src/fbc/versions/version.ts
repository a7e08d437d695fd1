/** A strict semantic version. Numbers stay text, because they may need 64 bits. */
export interface Version {
  core: string[];
  prerelease: string[];
  build?: string;
}

const VERSION = /^(\d+\.\d+\.\d+)(?:-([^+]+))?(?:\+(.+))?$/;
const IDENTIFIER = /^[0-9A-Za-z-]+$/;
const NUMERIC = /^\d+$/;
const LARGEST_NUMBER = String(2n ** 64n - 1n);

export function parseVersion(text: string): Version | undefined {
  const [, numbers, identifiers, build] = VERSION.exec(text) ?? [];
  if (!numbers) return undefined;
  const core = numbers.split(".");
  const prerelease = identifiers?.split(".") ?? [];
  const validBuild = build?.split(".").every((part) => IDENTIFIER.test(part)) ?? true;
  return validBuild && [...core, ...prerelease].every(isIdentifier) ? { core, prerelease, build } : undefined;
}

/** Whether it may be one dot-separated part of a pre-release. */
export function isIdentifier(part: string): boolean {
  if (!NUMERIC.test(part)) return IDENTIFIER.test(part);
  return !/^0./.test(part) && compareIdentifiers(part, LARGEST_NUMBER) <= 0;
}

export function compareVersions(a: Version, b: Version): number {
  const releaseLast = Number(a.prerelease.length === 0) - Number(b.prerelease.length === 0);
  return compareCores(a, b) || releaseLast || compareLists(a.prerelease, b.prerelease);
}

/** Compares major, minor and patch, or only the first few of them. */
export function compareCores(a: Version, b: Version, numbers = 3): number {
  for (let at = 0; at < numbers; at++) {
    const first = a.core[at] ?? "";
    const second = b.core[at] ?? "";
    if (first !== second) return first.length - second.length || (first < second ? -1 : 1);
  }
  return 0;
}

/** An order for sorting, with what is not a version last. */
export function highestFirst(a = "", b = ""): number {
  const [first, second] = [parseVersion(a), parseVersion(b)];
  return first && second ? compareVersions(second, first) : Number(!first) - Number(!second);
}

/** Compares dot-separated identifiers as those of a pre-release. An empty list is the lowest. */
export function compareLists(a: string[], b: string[]): number {
  for (const [index, part] of a.entries()) {
    const other = b[index];
    const order = other === undefined ? 1 : compareIdentifiers(part, other);
    if (order !== 0) return order;
  }
  return a.length - b.length;
}

function compareIdentifiers(a: string, b: string): number {
  if (a === b) return 0;
  const numeric = NUMERIC.test(a);
  if (numeric !== NUMERIC.test(b)) return numeric ? -1 : 1;
  if (numeric && a.length !== b.length) return a.length - b.length;
  return a < b ? -1 : 1;
}
