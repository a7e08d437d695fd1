import type { JSX } from "preact";
import { describeFinding, describeRule, type StepFindings } from "../../api/bundle.ts";
import { countOf } from "../../runtime/wording.ts";

/** What one step of a plan changes, by its bundle. */
export function StepDetails({ version, findings }: { version: string; findings: StepFindings }): JSX.Element | null {
  const { unsafe, changedPaths, gainedRules } = findings;
  const lists: [noun: string, items: string[]][] = [
    ["preflight finding", unsafe.map(describeFinding)],
    ["changed schema path", changedPaths.map((it) => `${it.change}: ${it.crd} ${it.version} ${it.path}`)],
    ["gained rule", gainedRules.map(describeRule)],
  ];
  const found = lists.filter(([, items]) => items.length > 0);
  // Its bundle may be missing, or a whole CRD gone.
  if (found.length === 0 && findings.harms.length > 0) return null;
  if (found.length === 0) return <p class="muted">The step to {version} changes no schema and gains no rule.</p>;
  return (
    <>
      {found.map(([noun, items]) => (
        <details key={noun}>
          <summary>
            The step to {version} has {countOf(items.length, noun)}
          </summary>
          <ul>
            {items.map((item) => (
              <li key={item}>
                <code>{item}</code>
              </li>
            ))}
          </ul>
        </details>
      ))}
    </>
  );
}
