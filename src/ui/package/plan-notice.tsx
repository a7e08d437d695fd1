import type { JSX } from "preact";
import { type ExtensionPlan, isFailure } from "../../plan/plan.ts";
import { Notice, sentence } from "../components/states.tsx";

/** It is green only when there is nothing more to say. `cautions` are the caller's own. */
export function PlanNotice(props: { plan: ExtensionPlan; title: string; cautions?: string[] }): JSX.Element {
  const { plan, title, cautions = [] } = props;
  const { outcome, message, warnings, error, incomplete, isManual } = plan;
  const notes = [...cautions, ...warnings, ...(error ? [`OLM reports: ${error}`] : [])];
  return (
    <Notice tone={isFailure(outcome) ? "bad" : notes.length > 0 || incomplete ? "warn" : "good"} title={title}>
      {[message, ...notes, ...(isManual ? ["each InstallPlan needs manual approval"] : [])].map((note) => (
        <p key={note}>{sentence(note)}.</p>
      ))}
    </Notice>
  );
}
