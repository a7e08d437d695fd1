import { describeFinding, describeRule, type StepFindings } from "../../api/bundle.ts";

const SHOWN_LINES = 12;
const SIGNS = { added: "+", removed: "-", changed: "~" };

/** What one step changes, indented. `isWhole` lists all, and otherwise the first few of each kind. */
export function findingLines({ unsafe, changedPaths, gainedRules }: StepFindings, isWhole = false): string[] {
  const list = (title: string, items: string[]): string[] => {
    const shown = isWhole ? items : items.slice(0, SHOWN_LINES);
    const rest = items.length > shown.length ? [`and ${items.length - shown.length} more; -o json has them`] : [];
    return items.length > 0 ? [`  ${title}:`, ...[...shown, ...rest].map((item) => `    ${item}`)] : [];
  };
  return [
    ...list("Fails the CRD preflight", unsafe.map(describeFinding)),
    ...list(
      "Schema paths",
      changedPaths.map(({ change, crd, version, path }) => [SIGNS[change], crd, version, path].join(" ").trim()),
    ),
    ...list("Gained rules", gainedRules.map(describeRule)),
  ];
}
