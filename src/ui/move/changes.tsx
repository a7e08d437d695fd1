import type { JSX } from "preact";
import { Link } from "wouter-preact";
import type { CatalogListing, Diff, NameChanges, PackageDiff } from "../../client/index.ts";
import { type Impact, isHarmed } from "../../plan/impact.ts";
import { countOf, firstFew } from "../../runtime/wording.ts";
import { Choice, Facts } from "../components/facts.tsx";
import { Some } from "../components/some.tsx";
import { Badge, Loaded } from "../components/states.tsx";
import { installationOf, installedFrom, useLive } from "../data/live.ts";
import { client, type Result, useLoad } from "../data/load.ts";
import { packagePath, useQuery } from "../data/paths.ts";
import { usePlans } from "../data/plans.ts";
import { UpgradeGraph } from "../graph/graph.tsx";

const NAMES_SHOWN = 12;
const OPEN_AT_FIRST = 3;

export interface Move {
  listing: CatalogListing;
  from: string | undefined;
  to: string;
}

export function useDiff({ listing: { name }, from, to: revision }: Move): Result<Diff> {
  return useLoad(["diff", name, from, revision], async () => {
    if (from) return client.diff(name, from, { revision });
    const added = (await client.packages(name, { revision })).map((each) => each.name);
    return { packages: { added, removed: [], changed: [] } };
  });
}

/** The packages of harmed and affected extensions come first, and are open. Other installed ones follow. */
export function ChangesSection({ move, impact }: { move: Move; impact: Impact | undefined }): JSX.Element {
  const { listing, from, to } = move;
  const live = useLive();
  const installed = new Set(installedFrom(live, listing.name).map((each) => each.package));
  const touched = impact?.extensions.toSorted((a, b) => Number(isHarmed(b)) - Number(isHarmed(a))) ?? [];
  const order = [...new Set([...touched.map((each) => each.package), ...installed])];
  const rankOf = (name: string): number => (order.includes(name) ? order.indexOf(name) : order.length);
  const byName = new Map(installationOf(live)?.installed.map((each) => [each.name, each]));
  const followed = [...touched.flatMap(({ name }) => byName.get(name) ?? []), ...installedFrom(live, listing.name)];
  const links = (names: string[], revision: string | undefined): JSX.Element | false =>
    names.length > 0 && (
      <ul class="inline">
        {names
          .toSorted((a, b) => rankOf(a) - rankOf(b))
          .map((name) => (
            <li key={name}>
              <Link href={packagePath(listing.name, name, { revision })}>{name}</Link>{" "}
              {installed.has(name) && <Badge tone="good">Installed</Badge>}
            </li>
          ))}
      </ul>
    );
  return (
    <section>
      <h2>Changes by package</h2>
      <Loaded result={useDiff(move)}>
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
              items={changed.toSorted((a, b) => rankOf(a.name) - rankOf(b.name))}
              step={25}
              name="changes"
              class="bare"
            >
              {(diff, index) => (
                <li key={diff.name}>
                  <Changed
                    {...{ move, diff }}
                    isInstalled={installed.has(diff.name)}
                    startsOpen={index < OPEN_AT_FIRST && touched.some((each) => each.package === diff.name)}
                    followed={followed.flatMap((each) => (each.package === diff.name ? each.channels : []))}
                  />
                </li>
              )}
            </Some>
          </>
        )}
      </Loaded>
    </section>
  );
}

interface ChangedProps {
  move: Move;
  diff: PackageDiff;
  isInstalled: boolean;
  startsOpen: boolean;
  /** The channels of its extensions, those of the harmed ones first. */
  followed: string[];
}

function Changed({ move, diff, isInstalled, startsOpen, followed }: ChangedProps): JSX.Element {
  const { name, bundles, channels, movedHeads, stranded, defaultChannel, newDeprecations, bundleChanges } = diff;
  const [query, setQuery] = useQuery();
  const key = `open.${name}`;
  const isOpen = query[key] ? query[key] === "yes" : startsOpen;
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
      onToggle={({ currentTarget: { open } }) =>
        open !== isOpen && setQuery({ [key]: open ? "yes" : "no" }, { replace: true })
      }
    >
      <summary>
        <strong>{name}</strong> {isInstalled && <Badge tone="good">Installed</Badge>}{" "}
        {stranded.length > 0 && (
          <Badge tone="warn">{new Set(stranded.map(({ bundle }) => bundle)).size} stranded</Badge>
        )}{" "}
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
      {isOpen && <Graphs {...{ move, diff, followed }} />}
    </details>
  );
}

function Graphs({ move, diff, followed }: Pick<ChangedProps, "move" | "diff" | "followed">): JSX.Element {
  const { changed, added, removed } = diff.channels;
  const names = [...new Set([...followed, ...removed, ...changed, ...added])];
  const [query, setQuery] = useQuery();
  const key = `channel.${diff.name}`;
  const channel = query[key] ?? names[0];
  const marked = (bundles: string[], mark: string): Map<string, string> => new Map(bundles.map((name) => [name, mark]));
  return (
    <>
      {names.length > 1 && (
        <div class="fields">
          <Choice
            label="Channel"
            value={channel}
            options={names.map((name) => [name, name])}
            onChange={(value) => setQuery({ [key]: value }, { replace: true })}
          />
        </div>
      )}
      <div class="columns even">
        <Side
          title="Before"
          {...{ move, diff, channel }}
          revision={move.from ?? ""}
          marks={marked(diff.bundles.removed, "removed")}
        />
        <Side title="After" {...{ move, diff, channel }} revision={move.to} marks={marked(diff.bundles.added, "new")} />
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
  const plans = usePlans(listing.name, revision, name).value ?? [];
  const graphs = useLoad(["graphs", listing.name, name, revision], () =>
    client.graphs(listing.name, [name], { revision }),
  );
  return (
    <div>
      <h3>{title}</h3>
      <Loaded result={graphs}>
        {([graph]) => {
          const channel = graph?.channels.find((each) => each.name === (wanted ?? graph.defaultChannel));
          if (!graph || !channel) return <p class="muted">It has no channel {wanted}.</p>;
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
