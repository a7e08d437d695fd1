import type { JSX } from "preact";
import { Link } from "wouter-preact";
import type { PageEdit } from "../../api/page.ts";
import { keptRevisions, type Revision } from "../../api/status.ts";
import type { CatalogListing } from "../../client/index.ts";
import { countOf } from "../../runtime/wording.ts";
import { Age, Choice, Digest, Source } from "../components/facts.tsx";
import { Badge, Notice, OfCatalog, Title } from "../components/states.tsx";
import { catalogOf, useLive } from "../data/live.ts";
import { historyPath, reviewPath, useQuery } from "../data/paths.ts";
import { MoveView, useEditing } from "../move/move.tsx";

export function History(): JSX.Element {
  return <OfCatalog>{(listing) => <Revisions listing={listing} />}</OfCatalog>;
}

function Revisions({ listing }: { listing: CatalogListing }): JSX.Element {
  const { name, status } = listing;
  const [{ from, to, action }, setQuery] = useQuery();
  const { revision: served, proposed } = status;
  const pin = catalogOf(useLive(), listing).spec.publish.pinnedDigest;
  const kept = [
    ...new Map(
      [proposed ?? [], keptRevisions(status)]
        .flat()
        .toReversed()
        .map((it) => [it.digest, it]),
    ).values(),
  ].toReversed();
  const isKept = (digest: string | undefined): digest is string => kept.some((each) => each.digest === digest);
  const isEdit = (action === "rollback" || (action === "unpin" && pin !== undefined)) && from === served?.digest;
  const request: PageEdit | undefined = isEdit
    ? { catalog: name, action, from, to: action === "unpin" && to === from ? undefined : to }
    : undefined;
  const edit = useEditing(request);
  const options: [string, string][] = [
    ["", "Choose…"],
    ...kept.map(({ digest }): [string, string] => [digest, digest.slice(7, 19)]),
  ];
  const editPath = (verb: string, digest: string): string =>
    historyPath(name, { action: verb, from: served?.digest, to: digest });

  function actionOf({ digest }: Revision): JSX.Element | undefined {
    if (digest === pin) return <Link href={editPath("unpin", proposed?.digest ?? digest)}>Unpin…</Link>;
    if (digest === proposed?.digest) return <Link href={reviewPath(name, digest)}>Review…</Link>;
    return digest === served?.digest ? undefined : <Link href={editPath("rollback", digest)}>Roll back…</Link>;
  }

  return (
    <>
      <Title catalog={name}>History</Title>
      {edit.outcome}
      {action && !isEdit && !edit.outcome && (
        <Notice tone="warn" title="The catalog has moved on since this link was made">
          Choose again below.
        </Notice>
      )}
      {kept.length === 0 && (
        <Notice title="It has no revision yet">
          The <Link href="/">catalogs</Link> page says why.
        </Notice>
      )}
      <ol class="plain revisions">
        {kept.map((revision) => (
          <li key={revision.digest} class="card">
            <div class="row">
              <Digest value={revision.digest} />
              {revision.digest === served?.digest && <Badge tone="good">Served</Badge>}
              {revision.digest === proposed?.digest && <Badge tone="warn">Held</Badge>}
              {revision.digest === pin && <Badge tone="info">Pinned</Badge>}
              {"missing" in revision && <Badge tone="warn">Missing, being restored</Badge>}
              {"publishedAt" in revision && (
                <span class="muted">
                  published <Age time={String(revision.publishedAt)} />
                </span>
              )}
              <span class="actions">{actionOf(revision)}</span>
            </div>
            <div>
              {revision.changes ?? `${countOf(revision.packages, "package")}, ${countOf(revision.bundles, "bundle")}`}
            </div>
            <div class="muted">
              <Source source={revision.resolvedSource} />
            </div>
          </li>
        ))}
      </ol>
      {kept.length > 1 && (
        <div class="fields">
          <Choice
            label="Compare from"
            value={from}
            options={options}
            onChange={(value) => setQuery({ from: value, action: undefined })}
          />
          <Choice
            label="To"
            value={to}
            options={options}
            onChange={(value) => setQuery({ to: value, action: undefined })}
          />
        </div>
      )}
      {isKept(from) && isKept(to) && (isEdit || !action) && <MoveView move={{ listing, from, to }} edit={edit} />}
      {[from, to].some((digest) => digest && !isKept(digest)) && (
        <Notice tone="warn" title="That revision is no longer kept">
          Choose another.
        </Notice>
      )}
    </>
  );
}
