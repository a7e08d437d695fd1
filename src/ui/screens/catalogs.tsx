import type { JSX } from "preact";
import { Link } from "wouter-preact";
import type { ProposedRevision } from "../../api/status.ts";
import type { CatalogListing } from "../../client/index.ts";
import { countOf } from "../../runtime/wording.ts";
import { Age, Digest, Facts, Source, When } from "../components/facts.tsx";
import { Rollout, Trouble } from "../components/standing.tsx";
import { Badge, Notice, sentence, Title } from "../components/states.tsx";
import { conditionIn, useLive } from "../data/live.ts";
import { historyPath, reviewPath, withQuery } from "../data/paths.ts";

export function Catalogs(): JSX.Element {
  const { listings } = useLive();
  return (
    <>
      <Title>Catalogs</Title>
      {listings.length === 0 && (
        <Notice title="There is no Catalog yet">
          Apply one, such as <code>examples/image.yaml</code>. It shows here by itself.
        </Notice>
      )}
      {listings.map((listing) => (
        <Card key={listing.name} listing={listing} />
      ))}
    </>
  );
}

function Card({ listing }: { listing: CatalogListing }): JSX.Element {
  const { name, status, olm } = listing;
  const { revision, proposed, phase = "Pending" } = status;
  const ready = conditionIn(listing, "Ready");
  const source = (revision ?? status.attempt)?.resolvedSource;
  const isReady = ready?.status === "True";
  const state = phase === "Failing" ? "Failing" : isReady ? "Ready" : proposed ? "Held" : phase;
  return (
    <section class="card" aria-label={name}>
      <div class="row">
        <h2>{name}</h2>
        <Badge tone={state === "Failing" ? "bad" : isReady ? "good" : "warn"}>{state}</Badge>
        {ready?.reason === "Pinned" && <Badge tone="info">Pinned</Badge>}
        {conditionIn(listing, "OfferedToOLM")?.status === "True" && <Badge>In OLM</Badge>}
        {revision && (
          <span class="actions">
            <Link href={withQuery("/search", { catalog: name })}>Packages</Link>
            <Link href={historyPath(name)}>History</Link>
          </span>
        )}
      </div>
      <Facts
        rows={[
          ["Source", source && <Source source={source} />],
          [
            "Serving",
            revision ? (
              <>
                <Digest value={revision.digest} />, published <Age time={revision.publishedAt} />
              </>
            ) : (
              "Nothing yet"
            ),
          ],
          ["Content", revision && `${countOf(revision.packages, "package")}, ${countOf(revision.bundles, "bundle")}`],
          ["OLM priority", olm && String(olm.priority)],
          ["CatalogSource", status.catalogSource],
        ]}
      />
      <Trouble listing={listing} />
      <Rollout listing={listing} brief />
      {proposed && <Held name={name} proposed={proposed} />}
    </section>
  );
}

function Held({ name, proposed }: { name: string; proposed: ProposedRevision }): JSX.Element {
  const { digest, heldAt, impact, changes, reason, until } = proposed;
  const harm = impact?.harmed ? `, and would harm ${countOf(impact.harmed, "extension")}` : "";
  const doubt = impact?.verdict === "Unknown" ? ". Its impact is not known" : "";
  const title = reason === "InvalidCatalog" ? "An update breaks the rules" : `An update is held${harm}${doubt}`;
  return (
    <div class={`notice row ${until ? "info" : "warn"}`}>
      <div>
        <strong>
          {until ? (
            <>
              An update waits until <When time={until} />
            </>
          ) : (
            title
          )}
        </strong>
        <div>
          <Digest value={digest} />
          {heldAt && (
            <>
              , held <Age time={heldAt} />
            </>
          )}
          {changes && `. ${sentence(changes)}`}
        </div>
      </div>
      <Link class="button primary actions" href={reviewPath(name, digest)}>
        Review
      </Link>
    </div>
  );
}
