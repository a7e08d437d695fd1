import type { JSX } from "preact";
import { Link, Redirect, useParams } from "wouter-preact";
import { keptRevisions, type Revision, type WaitingRevision, waitingRevisions } from "../../api/status.ts";
import type { CatalogListing } from "../../client/index.ts";
import { Age, Digest, Facts, Source, When } from "../components/facts.tsx";
import { Trouble, withoutSteps } from "../components/standing.tsx";
import { Notice, OfCatalog, sentence, Title } from "../components/states.tsx";
import { catalogOf, useLive } from "../data/live.ts";
import { digestAmong, historyPath, reviewPath } from "../data/paths.ts";
import { MoveView } from "../move/move.tsx";
import { Served, unpinPath } from "../move/served.tsx";

export function Review(): JSX.Element {
  const { digest } = useParams<{ digest?: string }>();
  return <OfCatalog>{(listing) => <Chosen listing={listing} written={digest} />}</OfCatalog>;
}

/** The address names the digest, so a newer proposal never takes the place of the one that is being read. */
function Chosen({ listing, written }: { listing: CatalogListing; written: string | undefined }): JSX.Element {
  const { name, status } = listing;
  const { revision, proposed, offering } = status;
  if (!written && proposed) return <Redirect to={reviewPath(name, proposed.digest)} replace />;
  const digest = digestAmong(keptRevisions(status), written);
  const waiting = waitingRevisions(status).find((each) => each.digest === digest);
  const served = digest === revision?.digest ? revision : undefined;
  const isKeptFromOlm = served && offering?.message;
  return (
    <>
      <Title catalog={name}>Review an update</Title>
      {served && <Served listing={listing} title="This revision is served" />}
      {!served && <Trouble listing={listing} />}
      {waiting && <Waiting listing={listing} waiting={waiting} />}
      {isKeptFromOlm && <Approval listing={listing} revision={served} />}
      {!waiting && !served && (
        <Notice title={whyNothing(written, digest)}>
          {proposed && (
            <>
              <Link href={reviewPath(name, proposed.digest)}>Review the newest proposal</Link>.{" "}
            </>
          )}
          <Link href={historyPath(name)}>See the history</Link>.
        </Notice>
      )}
    </>
  );
}

function whyNothing(written: string | undefined, digest: string | undefined): string {
  if (!written) return "No update is held";
  return digest ? "This revision was served, and has been replaced" : "The catalog keeps no such revision";
}

function Waiting({ listing, waiting }: { listing: CatalogListing; waiting: WaitingRevision }): JSX.Element {
  const { name, status } = listing;
  const { revision, proposed } = status;
  const { digest, heldAt, until, message } = waiting;
  const catalog = catalogOf(useLive(), listing);
  const isPinned = catalog.spec.publish.pinnedDigest !== undefined;
  return (
    <>
      {proposed && proposed.digest !== digest && (
        <Notice title="A newer revision has been proposed since">
          <Link href={reviewPath(name, proposed.digest)}>Review the newest proposal</Link>, or go on with this one.
        </Notice>
      )}
      <Notice tone={until ? "info" : "warn"} title={until ? "Why it waits" : "Why it is held"}>
        {sentence(withoutSteps(message))}. {isPinned && <Link href={unpinPath(catalog)}>Unpin…</Link>}
      </Notice>
      <Facts
        rows={[
          ["Served", revision ? <Digest value={revision.digest} /> : "Nothing yet"],
          ["Proposed", <Digest value={digest} />],
          ["Held", heldAt && <Age time={heldAt} />],
          ["Waits until", until && <When time={until} />],
          ["Source", <Source source={waiting.resolvedSource} />],
        ]}
      />
      <Approval listing={listing} revision={waiting} isPossible={!isPinned} />
    </>
  );
}

function Approval(props: { listing: CatalogListing; revision: Revision; isPossible?: boolean }): JSX.Element {
  const { listing, revision, isPossible = true } = props;
  const [from, to] = [listing.status.revision?.digest, revision.digest];
  const request = isPossible ? ({ catalog: listing.name, action: "approve", from, to } as const) : undefined;
  return <MoveView move={{ listing, from, to }} request={request} />;
}
