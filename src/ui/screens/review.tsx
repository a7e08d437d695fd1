import type { JSX } from "preact";
import { Link, Redirect, useParams } from "wouter-preact";
import type { CatalogListing } from "../../client/index.ts";
import { Age, Digest, Facts, Source } from "../components/facts.tsx";
import { Notice, OfCatalog, sentence, Title } from "../components/states.tsx";
import { historyPath, reviewPath } from "../data/paths.ts";
import { MoveView, useEditing } from "../move/move.tsx";

export function Review(): JSX.Element {
  const { digest } = useParams<{ digest?: string }>();
  return <OfCatalog>{(listing) => <Proposal key={digest} listing={listing} digest={digest} />}</OfCatalog>;
}

/** The address names the digest, so a newer proposal never takes the place of the one that is being read. */
function Proposal({ listing, digest }: { listing: CatalogListing; digest: string | undefined }): JSX.Element {
  const { name, status } = listing;
  const { revision, proposed } = status;
  const edit = useEditing({ catalog: name, action: "approve", from: revision?.digest, to: digest });
  if (!digest && proposed) return <Redirect to={reviewPath(name, proposed.digest)} replace />;
  const held = proposed?.digest === digest ? proposed : undefined;
  const over =
    digest && digest === revision?.digest
      ? "This revision is served now"
      : proposed
        ? "The proposal has moved on"
        : "No update is held";
  return (
    <>
      <Title catalog={name}>Review an update</Title>
      {edit.outcome}
      {held ? (
        <>
          <Notice tone="warn" title="Why it is held">
            {sentence(held.message.replace(/; to publish it.*/s, ""))}.
          </Notice>
          <Facts
            rows={[
              ["Served", revision ? <Digest value={revision.digest} /> : "Nothing yet"],
              [
                "Proposed",
                <>
                  <Digest value={held.digest} />
                  {held.heldAt && (
                    <>
                      , held <Age time={held.heldAt} />
                    </>
                  )}
                </>,
              ],
              ["Source", <Source source={held.resolvedSource} />],
            ]}
          />
          <MoveView move={{ listing, from: revision?.digest, to: held.digest }} edit={edit} />
        </>
      ) : (
        <Notice title={over}>
          {proposed && (
            <>
              <Link href={reviewPath(name, proposed.digest)}>Review the newest proposal</Link>, or see the{" "}
            </>
          )}
          <Link href={historyPath(name)}>{proposed ? "history" : "See the history"}</Link>.
        </Notice>
      )}
    </>
  );
}
