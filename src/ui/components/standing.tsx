// How a Catalog stands. Each notice is worked out from its status, so none outlives what it says.
import type { JSX } from "preact";
import { Link } from "wouter-preact";
import type { CatalogListing } from "../../client/index.ts";
import { conditionIn, whyNotOffered } from "../data/live.ts";
import { reviewPath } from "../data/paths.ts";
import { Badge, Notice, sentence, type Tone } from "./states.tsx";

const TONES = { Arrived: "good", Progressing: "info", Stuck: "bad" } as const;

/** What is wrong with its source or on the way to OLM, and the fix. */
export function Trouble({ listing }: { listing: CatalogListing }): JSX.Element {
  const { proposed, phase, revision, offering } = listing.status;
  const [ready, unpacked] = ["Ready", "Unpacked"].map((type) => conditionIn(listing, type));
  const notOffered = whyNotOffered(listing);
  const failure = unpacked?.reason === "UnpackFailed" ? unpacked.message : undefined;
  const isUnready = ready?.status === "False" && ![proposed?.message, failure].includes(ready.message);
  return (
    <>
      {failure && (
        <Notice tone="bad" title="The source cannot be fetched">
          {sentence(failure)}
        </Notice>
      )}
      {isUnready && (
        <Notice tone={phase === "Failing" ? "bad" : "info"} title={ready.reason}>
          {sentence(ready.message)}
        </Notice>
      )}
      {notOffered && (
        <Notice tone="warn" title="OLM does not have the served revision">
          {sentence(withoutSteps(notOffered))}.{" "}
          {revision && offering?.message && <Link href={reviewPath(listing.name, revision.digest)}>Review it</Link>}
        </Notice>
      )}
    </>
  );
}

/** How the extensions have fared since the served revision went out. `brief` leaves out a success, and the list. */
export function Rollout({ listing, brief }: { listing: CatalogListing; brief?: boolean }): JSX.Element | null {
  const { rollout, revision } = listing.status;
  const condition = conditionIn(listing, "RolledOut");
  if (!revision || !condition || rollout?.digest !== revision.digest) return null;
  const isDone = condition.status === "True";
  const { arrived, progressing, stuck, extensions = [] } = rollout;
  if ((isDone && brief) || arrived + progressing + stuck === 0) return null;
  const [tone, title]: [Tone, string] =
    stuck > 0
      ? ["bad", "The rollout is stuck"]
      : isDone
        ? ["good", "The served revision has rolled out"]
        : ["info", "The served revision is rolling out"];
  return (
    <Notice {...{ tone, title }}>
      <p>
        {arrived} arrived, {progressing} on the way, {stuck} stuck.{" "}
        {brief && <Link href={reviewPath(listing.name, revision.digest)}>Follow it</Link>}
      </p>
      {!brief && extensions.length > 0 && (
        <ul class="plain">
          {extensions.map(({ name, from = "nothing", predicted, actual = "nothing", state, message }) => (
            <li key={name}>
              <Badge tone={TONES[state]}>{state}</Badge> <b>{name}</b> runs {actual}; the plan was {from} → {predicted}
              {message && <p>{sentence(message)}</p>}
            </li>
          ))}
        </ul>
      )}
    </Notice>
  );
}

/** A status also tells how to go on from a terminal, for which the page has a button. */
export function withoutSteps(message: string): string {
  return message.replace(/; (to publish it|to offer it|"kubectl catalog approve --now").*/s, "");
}
