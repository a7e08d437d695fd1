import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Link } from "wouter-preact";
import type { CatalogListing, Diff, NameChanges, PackageDiff } from "../../client/index.ts";
import { countOf, firstFew } from "../../runtime/wording.ts";
import type { Impact } from "../../plan/impact.ts";
import { Choice, Copyable, Facts, Some } from "../components/facts.tsx";
import { Badge, Loaded } from "../components/states.tsx";
import { useAsync } from "../data/async.ts";
import { client } from "../data/live.ts";
import { packagePath } from "../data/paths.ts";
import { usePlans } from "../data/survey.ts";
import { UpgradeGraph } from "../graph/graph.tsx";

const NAMES_SHOWN = 12;
const OPEN_AT_FIRST = 3;

export interface Move {
  listing: CatalogListing;
  from: string | undefined;
  to: string;
}

export async function diffOf({ listing: { name }, from, to: revision }: Move): Promise<Diff> {
  if (from) return client.diff(name, from, { revision });
  return {
    packages: { added: (await client.packages(name, { revision })).map((each) => each.name), removed: [], changed: [] },
  };
}

/** The packages of affected extensions come first, and are open. */
export function ChangesSection({ move, impact }: { move: Move; impact: Impact | null | undefined }): JSX.Element {
  const { listing, from, to } = move;
  const affected = new Set(impact?.extensions.map((each) => each.package));
  const links = (names: string[], revision: string | undefined): JSX.Element | false =>
    names.length > 0 && (
      <ul class="inline">
        {names.map((name) => (
          <li key={name}>
            <Link href={packagePath(listing.name, name, { revision })}>{name}</Link>
          </li>
        ))}
      </ul>
    );
  return (
    <section>
      <h2>Changes by package</h2>
      <Loaded result={useAsync(() => diffOf(move), [listing.name, from, to])}>
        {({ packages: { added, removed, changed } }) => (
          <>
            {added.length + removed.length + changed.length === 0 && <p class="muted">No package changes.</p>}
            <Facts
              rows={[
                ["Removed", links(removed, from)],
                ["Added", links(added, to)],
              ]}
            />
            <Some
              items={changed.toSorted((a, b) => Number(affected.has(b.name)) - Number(affected.has(a.name)))}
              step={25}
            >
              {(shown) => (
                <>
                  {shown.map((diff, index) => (
                    <Changed
                      key={diff.name}
                      move={move}
                      diff={diff}
                      isAffected={affected.has(diff.name)}
                      isEarly={index < OPEN_AT_FIRST}
                    />
                  ))}
                </>
              )}
            </Some>
          </>
        )}
      </Loaded>
    </section>
  );
}

function Changed({
  move,
  diff,
  isAffected,
  isEarly,
}: {
  move: Move;
  diff: PackageDiff;
  isAffected: boolean;
  isEarly: boolean;
}): JSX.Element {
  const [chosen, setOpen] = useState<boolean>();
  const isOpen = chosen ?? (isAffected && isEarly);
  const { name, bundles, channels, movedHeads, stranded, defaultChannel, newDeprecations, bundleChanges } = diff;
  const short = (bundle = "none"): string => bundle.replace(`${name}.v`, "");
  const list = (names: string[]): string => (names.length > 0 ? firstFew(names.map(short), NAMES_SHOWN) : "");
  const descriptive = bundleChanges.filter(({ changes }) => changes.includes("metadata"));
  const substantial = bundleChanges.filter((each) => !descriptive.includes(each));
  const counts = (kind: keyof NameChanges): string =>
    bundles[kind].length > 0 ? `${countOf(bundles[kind].length, "bundle")} ${kind}` : "";
  return (
    <details
      class="card"
      open={isOpen}
      onToggle={({ currentTarget }) => currentTarget.open !== isOpen && setOpen(currentTarget.open)}
    >
      <summary>
        <strong>{name}</strong> {isAffected && <Badge tone="info">Installed</Badge>}{" "}
        {stranded.length > 0 && <Badge tone="warn">{stranded.length} stranded</Badge>}{" "}
        <span class="muted">{[counts("added"), counts("removed"), counts("changed")].filter(Boolean).join(", ")}</span>
      </summary>
      <Facts
        rows={[
          ["Default channel", defaultChannel && `${defaultChannel.from} → ${defaultChannel.to}`],
          ["Channels removed", list(channels.removed)],
          ["Channels added", list(channels.added)],
          ["Heads", list(movedHeads.map(({ channel, from, to }) => `${channel}: ${short(from)} → ${short(to)}`))],
          ["Bundles added", list(bundles.added)],
          ["Bundles removed", list(bundles.removed)],
          ["Bundles changed", list(substantial.map(({ bundle, changes }) => `${bundle} (${changes.join(", ")})`))],
          ["Only descriptions changed", descriptive.length > 0 && countOf(descriptive.length, "bundle")],
          ["Stranded", list(stranded.map(({ bundle, channel }) => `${bundle} in ${channel}`))],
          ["Newly deprecated", list(newDeprecations.map((each) => each.name ?? "the package"))],
          ["Also", diff.metadataChanged && "The package's own record changed"],
        ]}
      />
      {isOpen && <Graphs move={move} diff={diff} />}
    </details>
  );
}

function Graphs({ move, diff }: { move: Move; diff: PackageDiff }): JSX.Element {
  const { changed, added, removed } = diff.channels;
  const names = [...changed, ...added, ...removed];
  const [channel, setChannel] = useState(names[0]);
  return (
    <>
      {names.length > 1 && (
        <div class="fields">
          <Choice label="Channel" value={channel} options={names.map((name) => [name, name])} onChange={setChannel} />
        </div>
      )}
      <div class="columns even">
        <Side
          title="Before"
          {...{ move, diff, channel }}
          revision={move.from ?? ""}
          marks={new Map(diff.bundles.removed.map((name) => [name, "removed"]))}
        />
        <Side
          title="After"
          {...{ move, diff, channel }}
          revision={move.to}
          marks={new Map(diff.bundles.added.map((name) => [name, "new"]))}
        />
      </div>
    </>
  );
}

interface SideProps {
  title: string;
  move: Move;
  diff: PackageDiff;
  channel: string | undefined;
  revision: string;
  marks: Map<string, string>;
}

function Side({ title, move: { listing }, diff: { name }, channel: wanted, revision, marks }: SideProps): JSX.Element {
  const plans = usePlans(listing, revision, name);
  return (
    <div>
      <h3>{title}</h3>
      <Loaded result={useAsync(() => client.graphs(listing.name, [name], { revision }), [name, revision])}>
        {([graph]) => {
          const channel = graph?.channels.find((each) => each.name === (wanted ?? graph.defaultChannel));
          if (!graph || !channel) return <p class="muted">It has no such channel.</p>;
          const hrefOf = (bundle: string): string =>
            packagePath(listing.name, name, { revision, channel: channel.name, bundle });
          return (
            <UpgradeGraph {...{ graph, channel, plans, marks, hrefOf }} label={`${name}, ${channel.name}, ${title}`} />
          );
        }}
      </Loaded>
    </div>
  );
}

export function ImagesSection({ listing: { name }, from: since, to: revision }: Move): JSX.Element {
  return (
    <section>
      <h2>New images</h2>
      <Loaded result={useAsync(() => client.images(name, { revision, since }), [name, since, revision])}>
        {(uses) =>
          uses.length === 0 ? (
            <p class="muted">It needs none.</p>
          ) : (
            <details class="card" open={uses.length <= NAMES_SHOWN}>
              <summary>{countOf(uses.length, "image")}</summary>
              <Copyable label="the images" text={uses.map(({ image }) => `${image}\n`).join("")} />
            </details>
          )
        }
      </Loaded>
    </section>
  );
}

export function FindingsSection({ listing: { name }, to: revision }: Move): JSX.Element {
  return (
    <section>
      <h2>Findings</h2>
      <Loaded result={useAsync(() => client.findings(name, { revision }), [name, revision])}>
        {(findings) =>
          findings.length === 0 ? (
            <p class="muted">It breaks no rule.</p>
          ) : (
            <Some items={findings} step={25}>
              {(shown) => (
                <ul class="plain card">
                  {shown.map(({ severity, message, file, line }, index) => (
                    <li key={index}>
                      <Badge tone={severity === "error" ? "bad" : "warn"}>{severity}</Badge> {message}{" "}
                      {file && (
                        <code>
                          {file}:{line}
                        </code>
                      )}
                    </li>
                  ))}
                </ul>
              )}
            </Some>
          )
        }
      </Loaded>
    </section>
  );
}
