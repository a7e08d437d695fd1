import { compareVersions, parseVersion, type Version } from "./version.ts";

/** Alternatives, each of bounds that must all hold. */
export type Range = Bound[][];

export interface Bound {
  version: Version;
  /** Is given how a version compares with the bound's. */
  accepts: (order: number) => boolean;
}

type Comparison = [operator: string, version: string];

const OPERATORS: Record<string, (order: number) => boolean> = {
  "": (order) => order === 0,
  "=": (order) => order === 0,
  "==": (order) => order === 0,
  "!": (order) => order !== 0,
  "!=": (order) => order !== 0,
  "<": (order) => order < 0,
  "<=": (order) => order <= 0,
  ">": (order) => order > 0,
  ">=": (order) => order >= 0,
};

export function rangeHolds(range: Range, version: Version | undefined): boolean {
  return range.some((all) => all.every((it) => version && it.accepts(compareVersions(version, it.version))));
}

/** A `skipRange`, in the grammar of Go's blang/semver. Its oddities are kept, so that the verdict is opm's. */
export function parseRange(text: string): Range | undefined {
  const words = text
    .replace(/([<>=]) +/g, "$1")
    .split(" ")
    .filter((word) => word.length > 1);
  const alternatives: Range = [[]];
  for (const word of words) {
    if (word === "||") {
      alternatives.push([]);
      continue;
    }
    for (const comparison of comparisonsOf(word)) {
      const bound = boundOf(comparison);
      if (!bound) return undefined;
      alternatives.at(-1)?.push(bound);
    }
  }
  return alternatives.some((bounds) => bounds.length === 0) ? undefined : alternatives;
}

function boundOf([operator, text]: Comparison): Bound | undefined {
  const version = parseVersion(text);
  const accepts = Object.hasOwn(OPERATORS, operator) ? OPERATORS[operator] : undefined;
  return version && accepts && { version, accepts };
}

function comparisonsOf(word: string): Comparison[] {
  const digit = word.search(/\d|$/);
  const [operator, version] = [word.slice(0, digit), word.slice(digit)];
  if (!word.includes("x")) return [[operator, version]];
  const { lowest, beyond } = wildcardBounds(version);
  switch (operator) {
    case ">=":
    case "<":
      return [[operator, lowest]];
    case ">":
      return [[">=", beyond]];
    case "<=":
      return [["<", beyond]];
    case "":
    case "=":
    case "==":
      return [
        [">=", lowest],
        ["<", beyond],
      ];
    case "!":
    case "!=":
      return [
        ["<", lowest],
        [">=", beyond],
      ];
    default:
      return [["=", lowest]];
  }
}

function wildcardBounds(version: string): { lowest: string; beyond: string } {
  const parts = version.replace(".x.x", ".x").replace(".x", ".0").split(".");
  if (parts.length === 2) parts.push("0");
  const written = version.split(".");
  const raised = written.length - 2;
  const canRaise = written.at(-1) === "x" && (raised === 0 || raised === 1);
  return {
    lowest: parts.join("."),
    beyond: canRaise ? parts.with(raised, String(Number(parts[raised]) + 1)).join(".") : "",
  };
}
