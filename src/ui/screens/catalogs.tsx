import type { JSX } from "preact";
import { Link } from "wouter-preact";
import type { CatalogListing, CatalogStatus } from "../../client/index.ts";
import { countOf } from "../../runtime/wording.ts";
import { Age, Digest, Facts, Source } from "../components/facts.tsx";
import { Badge, Notice, sentence, Title } from "../components/states.tsx";
import { useLive } from "../data/live.ts";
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

function Card({ listing: { name, status, olm } }: { listing: CatalogListing }): JSX.Element {
  const { revision, proposed, conditions = [], phase = "Pending" } = status;
  const [ready, offered] = ["Ready", "OfferedToOLM"].map((wanted) => conditions.find(({ type }) => type === wanted));
  const source = (revision ?? status.attempt)?.resolvedSource;
  const isReady = ready?.status === "True";
  const state = phase === "Failing" ? "Failing" : isReady ? "Ready" : proposed ? "Held" : phase;
  return (
    <section class="card" aria-label={name}>
      <div class="row">
        <h2>{name}</h2>
        <Badge tone={state === "Failing" ? "bad" : isReady ? "good" : "warn"}>{state}</Badge>
        {ready?.reason === "Pinned" && <Badge tone="info">Pinned</Badge>}
        {offered?.status === "True" && <Badge>In OLM</Badge>}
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
        ]}
      />
      {ready && !isReady && ready.message !== proposed?.message && (
        <Notice tone={state === "Failing" ? "bad" : "info"} title={ready.reason}>
          {sentence(ready.message)}
        </Notice>
      )}
      {offered?.status === "False" && offered.reason !== "AdapterDisabled" && (
        <Notice tone="warn" title="OLM does not have the served revision">
          {sentence(offered.message)}
        </Notice>
      )}
      {proposed && <Held name={name} proposed={proposed} />}
    </section>
  );
}

function Held({ name, proposed }: { name: string; proposed: NonNullable<CatalogStatus["proposed"]> }): JSX.Element {
  const { digest, heldAt, impact, changes, reason } = proposed;
  const harm = impact?.harmed ? `, and would harm ${countOf(impact.harmed, "extension")}` : "";
  return (
    <div class="notice warn row">
      <div>
        <strong>{reason === "InvalidCatalog" ? "An update breaks the rules" : `An update is held${harm}`}</strong>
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
