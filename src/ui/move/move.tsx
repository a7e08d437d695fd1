import type { JSX } from "preact";
import type { PageEdit } from "../../api/page.ts";
import type { Judgement } from "../../guard/harm-hold.ts";
import type { Hold } from "../../guard/policy.ts";
import { holdAfterEdit } from "../../guard/preview.ts";
import { unknownVerdict, verdictOf } from "../../plan/verdict.ts";
import { withoutSteps } from "../components/standing.tsx";
import { Notice, sentence } from "../components/states.tsx";
import { useLive } from "../data/live.ts";
import type { Result } from "../data/load.ts";
import { type KnownImpact, useImpact } from "../data/plans.ts";
import { ChangesSection, type Move, useDiff } from "./changes.tsx";
import { Decision } from "./decision.tsx";
import { ImpactSection } from "./impact.tsx";
import { FindingsSection, ImagesSection } from "./lists.tsx";

/** All that going from one revision to another does, and the edit that does it. */
export function MoveView({ move, request }: { move: Move; request?: PageEdit }): JSX.Element {
  const impact = useImpact(move.listing, { from: move.from, to: move.to });
  const diff = useDiff(move);
  const catalog = useLive().catalogs?.find(({ metadata }) => metadata.name === move.listing.name);
  const isUnpin = request?.action === "unpin" && request.to !== undefined;
  const judgement = isUnpin && isLoading(diff) ? undefined : judgementOf(impact);
  const publish = catalog && { ...catalog.spec.publish, pinnedDigest: undefined };
  const hold =
    isUnpin && catalog && publish && judgement
      ? holdAfterEdit(catalog, publish, { judgement, diff: diff.value })
      : undefined;
  return (
    <>
      {hold && <StillHeld hold={hold} />}
      {isUnpin && !catalog && <Notice title="Whether the policy will let this revision out is not known here" />}
      <ImpactSection move={move} result={impact} />
      {request && (
        <Decision key={JSON.stringify(request)} listing={move.listing} {...{ request, judgement }} isHeld={!!hold} />
      )}
      <ChangesSection move={move} impact={typeof impact.value === "object" ? impact.value : undefined} />
      <ImagesSection {...move} />
      <FindingsSection {...move} />
    </>
  );
}

function isLoading({ value, error }: Result<unknown>): boolean {
  return value === undefined && error === undefined;
}

function judgementOf(impact: Result<KnownImpact>): Judgement | undefined {
  const { value } = impact;
  if (isLoading(impact)) return undefined;
  if (value === "notOffered") return { kind: "notOffered" };
  return typeof value === "object" ? verdictOf(value) : unknownVerdict("it cannot be worked out here");
}

function StillHeld({ hold: { reason, message, until } }: { hold: Hold }): JSX.Element {
  const title =
    reason === "AwaitingApproval" ? "It will still need approval" : `It will still ${until ? "wait" : "be held"}`;
  return (
    <Notice tone="warn" title={title}>
      Unpinning changes nothing that is served. {sentence(withoutSteps(message))}. What follows is what that revision
      would do.
    </Notice>
  );
}
