import { dump } from "js-yaml";
import type { JSX } from "preact";
import { Link, useParams } from "wouter-preact";
import type { BundleGraph, CatalogListing, PackageGraph, PackageSummary } from "../../client/index.ts";
import { refusalsOf } from "../../fbc/describe/unsupported.ts";
import { highestFirst } from "../../fbc/versions/version.ts";
import { isFailure } from "../../plan/plan.ts";
import { Choice, Copyable, Digest, Facts, Icon } from "../components/facts.tsx";
import { Markdown } from "../components/markdown.tsx";
import { Loaded, Notice, OfCatalog, sentence, Title } from "../components/states.tsx";
import { useAsync } from "../data/async.ts";
import { type Details, detailsOf } from "../data/bundle.ts";
import { client } from "../data/live.ts";
import { packagePath, useQuery } from "../data/paths.ts";
import { usePlans } from "../data/survey.ts";
import { UpgradeGraph } from "../graph/graph.tsx";

interface Place {
  listing: CatalogListing;
  revision: string;
}

export function Package(): JSX.Element {
  return <OfCatalog>{(listing) => <Found listing={listing} />}</OfCatalog>;
}

function Found({ listing }: { listing: CatalogListing }): JSX.Element {
  const { name } = useParams<{ name: string }>();
  const [{ revision = listing.status.revision?.digest ?? "" }] = useQuery();
  async function load(): Promise<{ graph?: PackageGraph; summary?: PackageSummary }> {
    if (!revision) return {};
    const [[graph], summaries] = await Promise.all([
      client.graphs(listing.name, [name], { revision }),
      client.packages(listing.name, { revision, q: name }),
    ]);
    return { graph, summary: summaries.find((each) => each.name === name) };
  }
  return (
    <Loaded result={useAsync(load, [listing.name, name, revision])}>
      {({ graph, summary }) =>
        graph && summary ? (
          <Shown listing={listing} revision={revision} graph={graph} summary={summary} />
        ) : (
          <Notice tone="warn" title={`This catalog has no package "${name}"`}>
            <Link href="/search">Search</Link> for it in the others.
          </Notice>
        )
      }
    </Loaded>
  );
}

function Shown({
  listing,
  revision,
  graph,
  summary,
}: Place & { graph: PackageGraph; summary: PackageSummary }): JSX.Element {
  const [query, setQuery] = useQuery();
  const plans = usePlans(listing, revision, graph.name);
  const channel =
    graph.channels.find(({ name }) => name === (query.channel ?? graph.defaultChannel)) ?? graph.channels[0];
  const listed = new Set(channel?.entries.map(({ name }) => name));
  const bundles = graph.bundles
    .filter(({ name }) => listed.has(name))
    .sort((a, b) => highestFirst(a.version, b.version));
  const bundle =
    bundles.find(({ name }) => name === query.bundle) ?? bundles.find(({ name }) => name === channel?.head);
  const details = useAsync(async (): Promise<Details> => {
    const records = client.metas(listing.name, {
      revision,
      schema: "olm.bundle",
      package: graph.name,
      name: bundle?.name,
    });
    return detailsOf(bundle ? (await records.next()).value : undefined);
  }, [revision, graph.name, bundle?.name]);
  const deprecations = graph.deprecations.filter(
    ({ schema, name }) => schema === "olm.package" || name === (schema === "olm.channel" ? channel : bundle)?.name,
  );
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
          It is <Digest value={revision} />.
        </Notice>
      )}
      {deprecations.map(({ schema, message }) => (
        <Notice key={schema} tone="warn" title={`This ${schema.replace("olm.", "")} is deprecated`}>
          {message}
        </Notice>
      ))}
      {plans.map(({ name, installed, outcome, message }) => (
        <Notice
          key={name}
          tone={isFailure(outcome) ? "bad" : "good"}
          title={`Extension ${name}${installed ? ` runs ${installed.version}` : " is not installed yet"}`}
        >
          {sentence(message)}
        </Notice>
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
          value={bundle?.name}
          options={bundles.map(({ name, version }) => [name, version ?? name])}
          onChange={(value) => setQuery({ bundle: value })}
        />
      </div>
      <div class="columns">
        <div>
          <section class="card">
            <h2>About</h2>
            <Loaded result={details}>{(value) => <About details={value} summary={summary} />}</Loaded>
          </section>
          {bundle && <Contents graph={graph} bundle={bundle} />}
        </div>
        <div>
          {channel && (
            <section class="card">
              <h2>Upgrades in {channel.name}</h2>
              <UpgradeGraph
                {...{ graph, channel, plans }}
                label={`Upgrade graph of ${channel.name}`}
                selected={bundle?.name}
                hrefOf={(name) => packagePath(listing.name, graph.name, { ...query, bundle: name })}
              />
            </section>
          )}
          {bundle && channel && (
            <Install catalog={listing.name} name={graph.name} channel={channel.name} bundle={bundle} />
          )}
        </div>
      </div>
    </>
  );
}

function About({ details, summary }: { details: Details; summary: PackageSummary }): JSX.Element {
  const links = details.links.map(({ name, url }, index) => (
    <li key={index}>
      <a href={url} rel="noopener noreferrer">
        {name || url}
      </a>
    </li>
  ));
  return (
    <>
      <Facts
        rows={[
          ["Package", summary.name],
          ["Provider", details.provider],
          ["Capabilities", details.capabilities],
          ["Links", links.length > 0 && <ul class="plain">{links}</ul>],
        ]}
      />
      <Markdown text={details.description || summary.description || "It has no description."} />
    </>
  );
}

function Contents({ graph, bundle }: { graph: PackageGraph; bundle: BundleGraph }): JSX.Element {
  const apis = graph.apis?.[bundle.apisHash ?? ""] ?? [];
  const images = [bundle.image ?? [], bundle.relatedImages ?? []].flat();
  return (
    <section class="card">
      <h2>APIs</h2>
      {apis.length === 0 && <p class="muted">It declares none.</p>}
      <ul class="plain">
        {apis.map((api) => (
          <li key={api}>
            <strong>{api.replace(/.*\//, "")}</strong> <span class="muted">{api.replace(/\/[^/]*$/, "")}</span>
          </li>
        ))}
      </ul>
      <h2>Images</h2>
      <ul class="plain">
        {images.map((image) => (
          <li key={image}>
            <code>{image}</code>
          </li>
        ))}
      </ul>
    </section>
  );
}

function Install({
  catalog,
  name,
  channel,
  bundle,
}: {
  catalog: string;
  name: string;
  channel: string;
  bundle: BundleGraph;
}): JSX.Element {
  const refusals = refusalsOf(bundle);
  const selector = { matchLabels: { "olm.operatorframework.io/metadata.name": catalog } };
  const source = {
    sourceType: "Catalog",
    catalog: { packageName: name, channels: [channel], version: bundle.version, selector },
  };
  const manifest = {
    apiVersion: "olm.operatorframework.io/v1",
    kind: "ClusterExtension",
    metadata: { name },
    spec: { namespace: name, serviceAccount: { name: `${name}-installer` }, source },
  };
  return (
    <section class="card">
      <h2>Install</h2>
      {refusals.length > 0 ? (
        <Notice tone="warn" title="OLM v1 would refuse this version">
          {sentence(refusals.join(", and "))}.
        </Notice>
      ) : (
        <Notice tone="good" title="OLM v1 can install this version">
          The namespace and the service account must exist.
        </Notice>
      )}
      <Copyable label="the ClusterExtension" text={dump(manifest, { lineWidth: -1 })} />
    </section>
  );
}
