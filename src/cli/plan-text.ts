import { countOf, printable } from "../runtime/wording.ts";
import type { UnreadableCatalog } from "../plan/catalog.ts";
import { type ExtensionImpact, type Impact, isHarmed } from "../plan/impact.ts";
import { type ExtensionPlan, isFailure, type Plan } from "../plan/plan.ts";
import type { Coverage } from "../plan/trial.ts";
import { wayRoundYaml } from "../plan/way-round.ts";
import { findingLines } from "./bundles/text.ts";
import { type Cell, heading, renderTable } from "./table.ts";

const SHOWN_STEPS = 4;
const CATALOG_ONLY = "This is from the catalog alone: no bundle was looked into.\n";

/** What is not known, a table, the reason and the fix of each failure, and the warnings. */
export function renderPlan({ extensions, unreadable = [], catalogOnly }: Plan): string {
  const rows = extensions.map((each): Cell[] => [
    each.name,
    each.package,
    each.installed?.version,
    outcomeOf(each),
    each.catalog ?? each.steps.at(-1)?.catalog,
    pathOf(each),
  ]);
  const failures = extensions.filter(
    ({ outcome, catalog, incomplete }) => isFailure(outcome) || !catalog || incomplete,
  );
  return blocks(
    unreadableLines("The plan is incomplete", unreadable),
    renderTable([heading("EXTENSION", "PACKAGE", "INSTALLED", "OUTCOME", "CATALOG", "STEPS"), ...rows]),
    lines(failures.map(({ name, message }) => `${name}: ${message}`)),
    lines(extensions.flatMap(({ name, warnings }) => warnings.map((warning) => `${name}: warning: ${warning}`))),
    lines(extensions.flatMap(({ name, error }) => (error ? `${name}: OLM says now: ${error}` : []))),
    lines(extensions.flatMap(harmLines)),
    catalogOnly && extensions.some(({ steps }) => steps.length > 0) ? CATALOG_ONLY : "",
  );
}

/** One that ends the plan is its message already. */
function harmLines({ name, steps, message }: ExtensionPlan): string[] {
  const harms = steps.flatMap(({ findings }) => findings?.harms ?? []).filter((it) => it.message !== message);
  return harms.map((it) => `${name}: ${it.harm}: ${it.message}`);
}

function stepLines({ name, before, after }: ExtensionImpact): string[] {
  return after.steps.flatMap(({ version, findings }, index) => {
    const found = findings && before.steps[index]?.version !== version ? findingLines(findings) : [];
    return found.length > 0 ? [`${name}, the step to ${version}:`, ...found] : [];
  });
}

function wayRoundLines(harmed: ExtensionImpact[]): string[] {
  const ways = harmed.flatMap(({ wayRound }) => wayRound ?? []);
  if (ways.length === 0) return [];
  const which = ways.length === harmed.length ? "those packages" : "some of those packages";
  return [`To hold ${which} back and let the rest go out, add to the Catalog's spec:`, ...wayRoundYaml(ways)];
}

/** What is not known comes first, and then the harmed. `total` is the number of extensions that were looked at. */
export function renderImpact(impact: Impact & Partial<Coverage>, total: number): string {
  const { doubts, unchecked = [], assumed = [] } = impact;
  const inDoubt = new Set(doubts.map(({ extension }) => extension));
  return blocks(
    renderVerdict(impact, total),
    lines([
      ...unchecked.flatMap(({ name, reason }) => (inDoubt.has(name) ? [] : `${name}: not checked: ${reason}`)),
      ...assumed.map(({ name, version }) => `${name}: it has no status, so ${version} is taken as installed`),
    ]),
    impact.catalogOnly ? CATALOG_ONLY : "",
  );
}

function renderVerdict({ extensions, unreadable, doubts }: Impact, total: number): string {
  const incomplete =
    unreadableLines("The impact is not known", unreadable) +
    lines(
      doubts.map(
        ({ extension, reason }) => `The impact is not known${extension ? ` for ${extension}` : ""}: ${reason}`,
      ),
    );
  const of = countOf(total, "extension");
  if (extensions.length === 0) return incomplete || `Impact: nothing changes for the ${of}.\n`;
  const harmed = extensions.filter(isHarmed);
  const sorted = [...harmed, ...extensions.filter((each) => !isHarmed(each))];
  const rows = sorted.map(({ name, before, after, harms }): Cell[] => [
    name,
    before.installed?.version,
    shortPlan(before),
    shortPlan(after),
    harms.length > 0 ? { text: harms.join(","), colour: "red" } : undefined,
  ]);
  return blocks(
    incomplete,
    incomplete
      ? `As far as can be seen, it affects ${extensions.length} of ${of}${harmed.length > 0 ? `, and harms ${harmed.length}` : ""}.\n`
      : `Impact: it affects ${extensions.length} of ${of}, and harms ${harmed.length || "none"}.\n`,
    renderTable([heading("EXTENSION", "INSTALLED", "BEFORE", "AFTER", "HARM"), ...rows]),
    lines(sorted.flatMap(notesOf)),
    lines(sorted.flatMap(stepLines)),
    lines(wayRoundLines(harmed)),
  );
}

function notesOf({ name, before, after, harms, reasons }: ExtensionImpact): string[] {
  const stillFails = isFailure(after.outcome) && !harms.includes("Unresolvable") && !harms.includes("Stranded");
  const warnings = after.warnings.filter((warning) => !before.warnings.includes(warning));
  return [...reasons, ...(stillFails ? [after.message] : []), ...warnings.map((warning) => `warning: ${warning}`)].map(
    (note) => `${name}: ${note}`,
  );
}

function outcomeOf({ outcome, incomplete, error, isManual, steps }: ExtensionPlan): Cell {
  if (error && !isFailure(outcome)) return { text: `${outcome},Stuck`, colour: "red" };
  if (incomplete) return { text: `${outcome}?`, colour: "yellow" };
  if (isManual && steps.length > 0 && !isFailure(outcome)) return { text: `${outcome},Manual`, colour: "yellow" };
  return outcome === "UpToDate" ? outcome : { text: outcome, colour: isFailure(outcome) ? "red" : "green" };
}

function pathOf({ steps }: ExtensionPlan): string | undefined {
  const versions = steps.map(({ version }) => version);
  const left = versions.length - SHOWN_STEPS;
  if (left > 1) versions.splice(SHOWN_STEPS / 2, left, `(${left} more)`);
  return versions.join(" -> ") || undefined;
}

function shortPlan({ outcome, steps, isManual }: ExtensionPlan): string {
  const last = steps.at(-1)?.version;
  if (!last) return outcome;
  const link = outcome === "Refused" ? "at " : isFailure(outcome) ? "after " : outcome === "Upgrades" ? "to " : "";
  return `${outcome} ${link}${last}${isManual ? " (Manual)" : ""}`;
}

function unreadableLines(verdict: string, unreadable: UnreadableCatalog[]): string {
  return lines(unreadable.map(({ catalog, reason }) => `${verdict}: catalog "${catalog}" cannot be read: ${reason}`));
}

function lines(texts: string[]): string {
  return texts.map((text) => `${printable(text)}\n`).join("");
}

function blocks(...texts: string[]): string {
  return texts.filter(Boolean).join("\n");
}
