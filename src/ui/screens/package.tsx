import type { JSX } from "preact";
import { Link, useLocation } from "wouter-preact";
import { keptRevisions } from "../../api/status.ts";
import type { CatalogListing, PackageGraph, PackageSummary } from "../../client/index.ts";
import { highestFirst } from "../../fbc/versions/version.ts";
import { Choice, Digest, Icon } from "../components/facts.tsx";
import { Loaded, Notice, OfCatalog, Problem, Title } from "../components/states.tsx";
import { installedFrom, useLive } from "../data/live.ts";
import { client, useLoad } from "../data/load.ts";
import { digestAmong, lastPart, packagePath, useQuery } from "../data/paths.ts";
import { usePlans } from "../data/plans.ts";
import { UpgradeGraph } from "../graph/graph.tsx";
import { About, Contents } from "../package/about.tsx";
import { Install } from "../package/install.tsx";
import { PlanNotice } from "../package/plan-notice.tsx";

export function Package(): JSX.Element {
  useLocation();
  return <OfCatalog>{(listing) => <Found listing={listing} name={lastPart()} />}</OfCatalog>;
}

function Found({ listing, name }: { listing: CatalogListing; name: string }): JSX.Element {
  const [{ revision: written = listing.status.revision?.digest ?? "" }] = useQuery();
  const revision = digestAmong(keptRevisions(listing.status), written) ?? written;
  async function load(): Promise<{ graph?: PackageGraph; summary?: PackageSummary }> {
    if (!revision) return {};
    const [[graph], summaries] = await Promise.all([
      client.graphs(listing.name, [name], { revision }),
      client.packages(listing.name, { revision, q: name }),
    ]);
    return { graph, summary: summaries.find((each) => each.name === name) };
  }
  return (
    <Loaded result={useLoad(["package", listing.name, name, revision], load)}>
      {({ graph, summary }) =>
        graph && summary ? (
          <Shown {...{ listing, revision, graph, summary }} />
        ) : (
          <Notice tone="warn" title={`This catalog has no package "${name}"`}>
            <Link href="/search">Search</Link> for it in the others.
          </Notice>
        )
      }
    </Loaded>
  );
}

interface Props {
  listing: CatalogListing;
  revision: string;
  graph: PackageGraph;
  summary: PackageSummary;
}

function Shown({ listing, revision, graph, summary }: Props): JSX.Element {
  const [query, setQuery] = useQuery();
  const { value: plans = [], error } = usePlans(listing.name, revision, graph.name);
  const followed = installedFrom(useLive(), listing.name).flatMap((it) =>
    it.package === graph.name ? it.channels : [],
  );
  const has = (bundle: string | undefined) => (each: PackageGraph["channels"][number]) =>
    each.entries.some(({ name }) => name === bundle);
  const preferred = [...followed, graph.defaultChannel].flatMap(
    (name) => graph.channels.find((it) => it.name === name) ?? [],
  );
  const candidates = [...preferred, ...graph.channels];
  const channel =
    graph.channels.find(({ name }) => name === query.channel) ??
    candidates.find(has(query.bundle)) ??
    candidates.find(has(plans[0]?.installed?.bundle)) ??
    candidates[0];
  const listed = new Set(channel?.entries.map(({ name }) => name));
  const bundles = graph.bundles
    .filter(({ name }) => listed.has(name))
    .sort((a, b) => highestFirst(a.version, b.version));
  const chosen = bundles.find(({ name }) => name === query.bundle);
  const bundle = chosen ?? bundles.find(({ name }) => name === channel?.head);
  const deprecations = (schema: string, name?: string): JSX.Element[] =>
    graph.deprecations
      .filter((each) => each.schema === `olm.${schema}` && each.name === name)
      .map(({ message }) => (
        <Notice key={schema} tone="warn" title={`This ${schema} is deprecated`}>
          {message}
        </Notice>
      ));
  return (
    <>
      <div class="masthead">
        <Icon catalog={listing.name} revision={revision} summary={summary} />
        <div>
          <Title catalog={listing.name}>{summary.displayName ?? graph.name}</Title>
        </div>
      </div>
      {revision !== listing.status.revision?.digest && (
        <Notice title="This is not the served revision">
          It is <Digest value={revision} />, and the plans are for the case that it were served.
        </Notice>
      )}
      {query.channel && query.channel !== channel?.name && (
        <Notice tone="warn" title={`It has no channel "${query.channel}"`}>
          This is {channel?.name}.
        </Notice>
      )}
      {query.bundle && !chosen && (
        <Notice tone="warn" title={`This channel has no bundle "${query.bundle}"`}>
          This is its newest.
        </Notice>
      )}
      {deprecations("package")}
      {error !== undefined && <Problem title="The plans of its extensions cannot be shown" error={error} />}
      {plans.map((plan) => (
        <PlanNotice
          key={plan.name}
          plan={plan}
          title={`${plan.name}${plan.installed ? ` runs ${plan.installed.version}` : " is not installed yet"}`}
        />
      ))}
      <div class="fields">
        <Choice
          label="Channel"
          value={channel?.name}
          options={graph.channels.map(({ name }) => [name, name === graph.defaultChannel ? `${name} (default)` : name])}
          onChange={(value) => setQuery({ channel: value, bundle: undefined })}
        />
        <Choice
          label="Version"
          value={chosen?.name}
          options={[
            ["", "Follow the channel"],
            ...bundles.map(({ name, version }): [string, string] => [name, version ?? name]),
          ]}
          onChange={(value) => setQuery({ channel: channel?.name, bundle: value })}
        />
      </div>
      {channel && (
        <div class="columns">
          <section class="card">
            <h2>Upgrades in {channel.name}</h2>
            {deprecations("channel", channel.name)}
            <UpgradeGraph
              {...{ graph, channel, plans }}
              label={`Upgrade graph of ${channel.name}`}
              selected={chosen?.name}
              hrefOf={(name) =>
                packagePath(listing.name, graph.name, { ...query, channel: channel.name, bundle: name })
              }
            />
            {bundle && deprecations("bundle", bundle.name)}
          </section>
          {bundle && (
            <Install {...{ listing, revision, bundle }} name={graph.name} channel={channel.name} isPinned={!!chosen} />
          )}
        </div>
      )}
      <div class="columns">
        <About catalog={listing.name} {...{ revision, summary }} bundle={bundle?.name} />
        {bundle && <Contents graph={graph} bundle={bundle} />}
      </div>
    </>
  );
}
