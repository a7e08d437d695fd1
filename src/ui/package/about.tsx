import type { JSX } from "preact";
import type { BundleGraph, PackageGraph, PackageSummary } from "../../client/index.ts";
import { Facts } from "../components/facts.tsx";
import { Markdown } from "../components/markdown.tsx";
import { Loaded } from "../components/states.tsx";
import { type Details, detailsOf } from "../data/bundle.ts";
import { client, useLoad } from "../data/load.ts";

interface Props {
  catalog: string;
  revision: string;
  summary: PackageSummary;
  bundle: string | undefined;
}

export function About({ catalog, revision, summary, bundle }: Props): JSX.Element {
  const query = { revision, schema: "olm.bundle", package: summary.name, name: bundle };
  const details = useLoad(["bundle", catalog, query], async () =>
    detailsOf(bundle ? (await client.metas(catalog, query).next()).value : undefined),
  );
  return (
    <section class="card">
      <h2>About</h2>
      <Loaded result={details}>{(value) => <Described details={value} summary={summary} />}</Loaded>
    </section>
  );
}

function Described({ details, summary }: { details: Details; summary: PackageSummary }): JSX.Element {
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

export function Contents({ graph, bundle }: { graph: PackageGraph; bundle: BundleGraph }): JSX.Element {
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
