import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { PageEdit } from "../../api/page.ts";
import { manifestText } from "../../edit/manifest.ts";
import { changeAsShown } from "../../edit/shown.ts";
import type { Judgement } from "../../guard/harm-hold.ts";
import type { Hold } from "../../guard/policy.ts";
import { holdAfterEdit } from "../../guard/preview.ts";
import type { Impact } from "../../plan/impact.ts";
import { unknownVerdict, verdictOf } from "../../plan/verdict.ts";
import { Copyable, Digest } from "../components/facts.tsx";
import { Notice, Problem, sentence } from "../components/states.tsx";
import { type Result, useAsync } from "../data/async.ts";
import { ask, catalogOf, extensionsOf, type Live, useLive } from "../data/live.ts";
import { useImpact } from "../data/survey.ts";
import { ChangesSection, diffOf, FindingsSection, ImagesSection, type Move } from "./changes.tsx";
import { ImpactSection } from "./impact.tsx";

const VERBS = { approve: "Approve", rollback: "Roll back to", unpin: "Unpin" };

/** All that going from one revision to another does, and the edit that does it. */
export function MoveView({ move, edit }: { move: Move; edit?: Editing }): JSX.Element {
  const impact = useImpact(move.listing, { from: move.from, to: move.to });
  const hold = useHoldAfterUnpin(move, edit?.request, impact);
  return (
    <>
      {hold && (
        <Notice
          tone="warn"
          title={hold.reason === "InvalidCatalog" ? "It will still be held" : "It will still need approval"}
        >
          Unpinning changes nothing that is served: {sentence(hold.message.replace(/; to publish it.*/s, ""))}. What
          follows is what that revision would do.
        </Notice>
      )}
      <ImpactSection listing={move.listing} to={move.to} result={impact} />
      {edit?.request && <Decision move={move} edit={edit} request={edit.request} impact={impact} isHeld={!!hold} />}
      <ChangesSection move={move} impact={impact.value} />
      <ImagesSection {...move} />
      <FindingsSection {...move} />
    </>
  );
}

function judgementOf(live: Live, { value, error }: Result<Impact | null>): Judgement {
  if (value === null) return { kind: "notOffered" };
  return value && error === undefined && extensionsOf(live)
    ? verdictOf(value)
    : unknownVerdict("it cannot be worked out here");
}

/** An anonymous reader is not told the policy, and so gets no answer. */
function useHoldAfterUnpin(move: Move, request: PageEdit | undefined, impact: Result<Impact | null>): Hold | undefined {
  const live = useLive();
  const catalog =
    request?.action === "unpin" ? live.catalogs?.find(({ metadata }) => metadata.name === request.catalog) : undefined;
  const diff = useAsync(
    async () => (catalog ? diffOf(move) : null),
    [catalog?.metadata.name, move.from, move.to],
  ).value;
  if (!catalog || !diff || (impact.value === undefined && impact.error === undefined)) return undefined;
  return holdAfterEdit(
    catalog,
    { ...catalog.spec.publish, pinnedDigest: undefined },
    { judgement: judgementOf(live, impact), diff },
  );
}

export interface Editing {
  request: PageEdit | undefined;
  isBusy: boolean;
  send: () => void;
  /** How it ended. It outlasts the move, which is over once the edit has taken effect. */
  outcome: JSX.Element | undefined;
}

export function useEditing(request: PageEdit | undefined): Editing {
  const [isBusy, setBusy] = useState(false);
  const [outcome, setOutcome] = useState<JSX.Element>();
  function send(): void {
    setBusy(true);
    setOutcome(<Notice title="Waiting for the change to take effect…" />);
    ask<{ served?: string }>("edit", request)
      .then(({ served }) =>
        setOutcome(
          <Notice tone="good" title="Done">
            {served && (
              <>
                The catalog serves <Digest value={served} />.
              </>
            )}
          </Notice>,
        ),
      )
      .catch((error: unknown) => setOutcome(<Problem title="This did not take effect" error={error} />))
      .finally(() => {
        setBusy(false);
        document.querySelector("main")?.focus();
      });
  }
  return { request, isBusy, send, outcome };
}

interface DecisionProps {
  move: Move;
  edit: Editing;
  request: PageEdit;
  impact: Result<Impact | null>;
  /** Whether the policy will hold the revision all the same. */
  isHeld: boolean;
}

function Decision({
  move: { listing },
  edit: { isBusy, send },
  request,
  impact: result,
  isHeld,
}: DecisionProps): JSX.Element {
  const live = useLive();
  const { value: impact, error } = result;
  const { kind } = judgementOf(live, result);
  const danger = !isHeld && (kind === "unknown" ? "the impact is not known" : kind === "harmful" && "this does harm");
  // What was accepted must be what is shown now.
  const shown = JSON.stringify([request, danger, impact?.extensions]);
  const [accepted, accept] = useState<string>();
  let lines: string;
  try {
    lines = manifestText(listing.name, changeAsShown(catalogOf(live, listing), request));
  } catch (refusal) {
    return <Problem title="This cannot be done" error={refusal} />;
  }
  const isWaiting = impact === undefined && error === undefined;
  return (
    <section class="card decision">
      <h2>Your decision</h2>
      {live.canEdit && (
        <div class="row">
          <button
            type="button"
            class={danger ? "danger" : "primary"}
            disabled={isBusy || isWaiting || (!!danger && accepted !== shown)}
            onClick={send}
          >
            {VERBS[request.action]} {request.action !== "unpin" && request.to?.slice(7, 19)}
          </button>
          {danger && (
            <label>
              <input
                type="checkbox"
                checked={accepted === shown}
                onChange={({ currentTarget }) => accept(currentTarget.checked ? shown : undefined)}
              />{" "}
              I understand that {danger}
            </label>
          )}
        </div>
      )}
      <details open={!live.canEdit}>
        <summary>
          {live.canEdit
            ? "Or commit these lines to its manifest"
            : "To do it, commit these lines to the Catalog's manifest"}
        </summary>
        <Copyable label="the lines" text={lines} />
      </details>
    </section>
  );
}
