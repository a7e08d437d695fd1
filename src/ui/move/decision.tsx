import { useMutation } from "@tanstack/preact-query";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { EditResult, PageEdit } from "../../api/page.ts";
import { CatalogError, type CatalogListing } from "../../client/index.ts";
import { signed } from "../../edit/decision.ts";
import { manifestText } from "../../edit/manifest.ts";
import { changeAsShown } from "../../edit/shown.ts";
import type { Judgement } from "../../guard/harm-hold.ts";
import { summaryOf } from "../../guard/summary.ts";
import { Check, Copyable } from "../components/facts.tsx";
import { Notice, Problem, sentence } from "../components/states.tsx";
import { catalogOf, refreshState, useLive } from "../data/live.ts";
import { ask } from "../data/load.ts";

const VERBS = { approve: "Approve", rollback: "Roll back to", unpin: "Unpin" };
const AIMS = { approve: "approve this revision", rollback: "roll back", unpin: "unpin" };
/** Longer than the program waits for an edit to take effect. */
const TIMEOUT_MS = 180_000;

interface Props {
  listing: CatalogListing;
  request: PageEdit;
  /** Undefined while it is being worked out. */
  judgement: Judgement | undefined;
  /** Whether the policy will hold the revision all the same. */
  isHeld: boolean;
}

/** It is shown only while its edit is still to be made, so nothing that it says can outlast that. */
export function Decision({ listing, request, judgement, isHeld }: Props): JSX.Element {
  const live = useLive();
  const catalog = catalogOf(live, listing);
  const canEdit = live.editable.includes(listing.name);
  const [[reason, setReason], [skipsWindows, setSkipsWindows]] = [useState(""), useState(false)];
  const [[accepted, accept], [endedAt, setEndedAt]] = [useState<string>(), useState(0)];
  const edit = useMutation({
    mutationFn: (body: PageEdit) => ask<EditResult>("edit", { body, timeoutMs: TIMEOUT_MS }),
    onSettled: () => (setEndedAt(Date.now()), refreshState()),
  });
  const signature = { reason: reason.trim() || undefined, skipWindows: skipsWindows || undefined };
  const isBehind = endedAt > live.askedAt;
  const isBusy = edit.isPending || isBehind;
  const outcome = <Outcome {...{ isBehind, isBusy }} error={edit.error} problem={edit.data?.problem} />;
  let lines: string;
  try {
    lines = manifestText(listing.name, signed(changeAsShown(catalog, request), signature));
  } catch (refusal) {
    return isBusy ? outcome : <Problem title="This cannot be done" error={refusal} />;
  }

  const kind = judgement?.kind;
  const danger = !isHeld && (kind === "unknown" ? "the impact is not known" : kind === "harmful" && "this does harm");
  // What was accepted must be what is shown now.
  const shown = JSON.stringify(judgement);
  const { approvedDigest, windows = [] } = catalog.spec.publish;
  const isApproval = request.action === "approve";
  const isApproved = isApproval && approvedDigest === request.to && listing.status.approval?.state === "Pending";
  return (
    <section class="card decision">
      <h2>Your decision</h2>
      {isApproved && !isBusy && <Notice tone="good" title="It is approved, and has not gone out yet" />}
      {canEdit && (
        <div class="fields stacked">
          {request.action !== "unpin" && (
            <label class="field">
              <span>Reason, for the record (optional)</span>
              <input type="text" maxLength={1000} value={reason} onInput={(it) => setReason(it.currentTarget.value)} />
            </label>
          )}
          {isApproval && windows.length > 0 && (
            <Check isChecked={skipsWindows} onChange={setSkipsWindows}>
              Publish now, without waiting for a window
            </Check>
          )}
          {danger && (
            <Check isChecked={accepted === shown} onChange={(isChecked) => accept(isChecked ? shown : undefined)}>
              I understand that {danger}
            </Check>
          )}
          <button
            type="button"
            class={danger ? "danger" : "primary"}
            disabled={isBusy || !judgement || (!!danger && accepted !== shown) || (isApproved && !skipsWindows)}
            onClick={() => edit.mutate({ ...request, ...signature, accepted: judgement && summaryOf(judgement) })}
          >
            {VERBS[request.action]} {request.action !== "unpin" && request.to?.slice(7, 19)}
          </button>
        </div>
      )}
      {outcome}
      <details open={!canEdit}>
        <summary>{canEdit ? "Or" : `To ${AIMS[request.action]},`} commit these lines to the Catalog's manifest</summary>
        <Copyable label="the lines" text={lines} />
      </details>
    </section>
  );
}

/** `isBehind` says that the Catalog has not been read since the answer. */
function Outcome(props: { isBusy: boolean; isBehind: boolean; error: Error | null; problem?: string }): JSX.Element {
  const { isBusy, isBehind, error, problem } = props;
  const isRefused = error instanceof CatalogError && error.status !== undefined && error.status < 500;
  if (isRefused) return <Problem title="Nothing was changed" error={error} />;
  if (error && isBehind)
    return (
      <Notice tone="warn" title="The result is not known">
        The answer was lost. The page says how the Catalog stands as soon as it can read it.
      </Notice>
    );
  if (error)
    return (
      <Notice tone="warn" title="The answer was lost, and so far the change has had no effect">
        It is safe to send it again.
      </Notice>
    );
  if (isBusy) return <Notice title="Waiting for the change to take effect…" />;
  return (
    <>
      {problem && (
        <Notice tone="warn" title="The change was sent, but has not had its effect">
          {sentence(problem)}.
        </Notice>
      )}
    </>
  );
}
