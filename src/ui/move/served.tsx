import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { Link } from "wouter-preact";
import type { Catalog } from "../../api/catalog.ts";
import type { CatalogListing } from "../../client/index.ts";
import { describePublication } from "../../guard/publication.ts";
import { Age, Digest } from "../components/facts.tsx";
import { Rollout, Trouble, withoutSteps } from "../components/standing.tsx";
import { Notice, sentence } from "../components/states.tsx";
import { historyPath, reviewPath } from "../data/paths.ts";

/** Where an edit ends: what is served now, how it went out and fares, and what is still held. */
export function Served({ listing, title }: { listing: CatalogListing; title: string }): JSX.Element {
  const { name, status } = listing;
  const { revision, proposed } = status;
  const top = useRef<HTMLDivElement>(null);
  useEffect(() => top.current?.scrollIntoView({ block: "nearest" }), []);
  return (
    <div ref={top}>
      <Notice title={title}>
        {revision && (
          <>
            The catalog serves <Digest value={revision.digest} />, published <Age time={revision.publishedAt} />
            {revision.publication && `, ${describePublication(revision.publication)}`}.{" "}
          </>
        )}
        <Link href={historyPath(name)}>See the history</Link>.
      </Notice>
      <Trouble listing={listing} />
      <Rollout listing={listing} />
      {proposed && (
        <Notice tone="warn" title={proposed.until ? "Another revision waits" : "Another revision is held"}>
          {sentence(withoutSteps(proposed.message))}. <Link href={reviewPath(name, proposed.digest)}>Review it</Link>
        </Notice>
      )}
    </div>
  );
}

export function unpinPath({ metadata, spec, status }: Catalog): string {
  const { revision, proposed, observedGeneration } = status;
  // A pin that the status has yet to follow is what will be served.
  const from = observedGeneration < (metadata.generation ?? 0) ? spec.publish.pinnedDigest : revision?.digest;
  return historyPath(metadata.name, { action: "unpin", from, to: (proposed ?? revision)?.digest });
}
