import type { JSX } from "preact";
import { Link } from "wouter-preact";
import { keptRevisions, waitingRevisions } from "../../api/status.ts";
import type { CatalogListing } from "../../client/index.ts";
import { describePublication } from "../../guard/publication.ts";
import { countOf } from "../../runtime/wording.ts";
import { Age, Choice, Digest, Facts, Source, When } from "../components/facts.tsx";
import { Rollout, Trouble } from "../components/standing.tsx";
import { Badge, Notice, OfCatalog, sentence, Title } from "../components/states.tsx";
import { catalogOf, useLive } from "../data/live.ts";
import { digestAmong, historyPath, reviewPath, useQuery } from "../data/paths.ts";
import { MoveView } from "../move/move.tsx";
import { Served, unpinPath } from "../move/served.tsx";

type Kept = ReturnType<typeof keptRevisions>[number];

export function History(): JSX.Element {
  const [{ action }] = useQuery();
  const isEdit = action === "rollback" || action === "unpin";
  return (
    <OfCatalog>{(listing) => (isEdit ? <Edit {...{ listing, action }} /> : <Revisions listing={listing} />)}</OfCatalog>
  );
}

/** The address names both ends of the move, so it shows the move, its result, or that it is out of date. */
function Edit({ listing, action }: { listing: CatalogListing; action: "rollback" | "unpin" }): JSX.Element {
  const { name, status } = listing;
  const [query] = useQuery();
  const [from, to] = [query.from, query.to].map((written) => digestAmong(keptRevisions(status), written));
  const served = status.revision?.digest;
  const pin = catalogOf(useLive(), listing).spec.publish.pinnedDigest;
  const isRollback = action === "rollback";
  // The status follows the spec a moment later.
  const isUnpinned = pin === undefined && status.proposed?.reason !== "Pinned";
  const isOver = isRollback ? pin === to && served === to : isUnpinned;
  const isCurrent = from === served && (isRollback || to === (status.proposed?.digest ?? served));
  const request = { catalog: name, action, from, to: !isRollback && to === from ? undefined : to };
  const outcome = isRollback ? "It is rolled back, and pinned" : "It is not pinned";
  return (
    <>
      <Title catalog={name}>{isRollback ? "Roll back" : "Unpin"}</Title>
      {isOver || !isCurrent || !from || !to ? (
        <Served listing={listing} title={isOver ? outcome : "The catalog has moved on since this link was made"} />
      ) : (
        <>
          <Trouble listing={listing} />
          <Facts
            rows={[
              ["Served", <Digest value={from} />],
              [isRollback ? "Back to" : "Proposed", to !== from && <Digest value={to} />],
            ]}
          />
          <MoveView move={{ listing, from, to }} request={request} />
        </>
      )}
    </>
  );
}

function Revisions({ listing }: { listing: CatalogListing }): JSX.Element {
  const { name, status } = listing;
  const [query, setQuery] = useQuery();
  // What a pin displaced is both proposed and in the history, and is shown once, with what both say.
  const merged = new Map<string, Kept>();
  for (const each of [...waitingRevisions(status), ...keptRevisions(status)]) {
    merged.set(each.digest, { ...each, ...merged.get(each.digest) });
  }
  const kept = [...merged.values()];
  const [from, to] = [query.from, query.to].map((written) => digestAmong(kept, written));
  const options = kept.map(({ digest, publishedAt, storedAt }): [string, string] => {
    const time = publishedAt ?? storedAt;
    const day = time && new Date(time).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });
    return [digest, [digest.slice(7, 19), stateOf(listing, digest).toLowerCase(), day].filter(Boolean).join(", ")];
  });
  const choice = (label: string, key: string, value: string | undefined): JSX.Element => (
    <Choice
      {...{ label, value }}
      options={[["", "Choose…"], ...options]}
      onChange={(it) => setQuery({ [key]: it })}
      wide
    />
  );
  return (
    <>
      <Title catalog={name}>History</Title>
      <Trouble listing={listing} />
      <Rollout listing={listing} />
      {kept.length === 0 && <Notice title="It has no revision yet" />}
      <ol class="plain">
        {kept.map((revision) => (
          <Entry key={revision.digest} listing={listing} revision={revision} />
        ))}
      </ol>
      {kept.length > 1 && (
        <div class="fields">
          {choice("Compare from", "from", from)}
          {choice("To", "to", to)}
        </div>
      )}
      {from && to && <MoveView move={{ listing, from, to }} />}
      {((query.from && !from) || (query.to && !to)) && (
        <Notice tone="warn" title="The catalog keeps no such revision">
          Choose another.
        </Notice>
      )}
    </>
  );
}

function stateOf({ status }: CatalogListing, digest: string): "Served" | "Held" | "Waiting" | "Overtaken" | "Earlier" {
  if (digest === status.revision?.digest) return "Served";
  const waiting = waitingRevisions(status).find((each) => each.digest === digest);
  if (!waiting) return "Earlier";
  return waiting.until ? "Waiting" : digest === status.proposed?.digest ? "Held" : "Overtaken";
}

function Entry({ listing, revision }: { listing: CatalogListing; revision: Kept }): JSX.Element {
  const { name, status } = listing;
  const { digest, publishedAt, publication, verified, changes, packages, bundles } = revision;
  const state = stateOf(listing, digest);
  const catalog = catalogOf(useLive(), listing);
  const isPinned = digest === catalog.spec.publish.pinnedDigest;
  const rollbackPath = historyPath(name, { action: "rollback", from: status.revision?.digest, to: digest });
  return (
    <li class="card">
      <div class="row">
        <Digest value={digest} />
        {state !== "Earlier" && <Badge tone={state === "Served" ? "good" : "warn"}>{state}</Badge>}
        {isPinned && <Badge tone="info">Pinned</Badge>}
        {verified && <Badge tone="good">Verified</Badge>}
        {"missing" in revision && <Badge tone="warn">Missing, being restored</Badge>}
        <span class="muted">
          {"until" in revision ? (
            <>
              until <When time={String(revision.until)} />
            </>
          ) : (
            publishedAt && (
              <>
                published <Age time={publishedAt} />
              </>
            )
          )}
        </span>
        <span class="actions">
          {isPinned && <Link href={unpinPath(catalog)}>Unpin…</Link>}
          {!isPinned && state === "Earlier" && <Link href={rollbackPath}>Roll back…</Link>}
          {state !== "Earlier" && state !== "Served" && <Link href={reviewPath(name, digest)}>Review…</Link>}
        </span>
      </div>
      <div>{changes ?? `${countOf(packages, "package")}, ${countOf(bundles, "bundle")}`}</div>
      {publication && publication.how !== "Policy" && <div>{sentence(describePublication(publication))}</div>}
      <div class="muted">
        <Source source={revision.resolvedSource} />
      </div>
    </li>
  );
}
