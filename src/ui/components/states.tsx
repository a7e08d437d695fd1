import type { ComponentChildren, JSX } from "preact";
import { useEffect } from "preact/hooks";
import { Link, useParams } from "wouter-preact";
import { CatalogError, type CatalogListing } from "../../client/index.ts";
import { NO_ANSWER } from "../data/client-platform.ts";
import { useLive } from "../data/live.ts";
import type { Result } from "../data/load.ts";

export type Tone = "good" | "warn" | "bad" | "info";

const ROLES =
  "If rights are missing, ask an admin for the ClusterRole catalog-unpacker-reader or catalog-unpacker-admin.";
const ADVICE: Record<number, string> = {
  401: "For a protected catalog, start kubectl catalog ui with --service-account.",

  410: "The catalog's history shows the revisions that it keeps.",
  503: "The page keeps trying.",
};

export function Notice(props: { title: string; tone?: Tone; children?: ComponentChildren }): JSX.Element {
  const { title, tone = "info", children } = props;
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <strong>{title}</strong>
      {children && <div>{children}</div>}
    </div>
  );
}

export function Problem({ error, title = "This cannot be shown" }: { error: unknown; title?: string }): JSX.Element {
  const message = error instanceof Error ? error.message : String(error);
  const advice = /forbidden/i.test(message) ? ROLES : error instanceof CatalogError && ADVICE[error.status ?? 0];
  return (
    <Notice tone="bad" title={title}>
      <p>{message.endsWith(NO_ANSWER) ? NO_ANSWER : sentence(message)}</p>
      {advice && <p>{advice}</p>}
    </Notice>
  );
}

export function Loaded<T>({
  result,
  children,
}: {
  result: Result<T>;
  children: (value: T) => ComponentChildren;
}): JSX.Element {
  if (result.error !== undefined) return <Problem error={result.error} />;
  return result.value === undefined ? <Loading /> : <>{children(result.value)}</>;
}

export function Loading(): JSX.Element {
  return (
    <p role="status" class="loading">
      Loading…
    </p>
  );
}

export function Badge({ tone, children }: { tone?: Tone; children: ComponentChildren }): JSX.Element {
  return <span class={`badge ${tone ?? ""}`}>{children}</span>;
}

/** A screen's title, which is the tab's too. */
export function Title({ children, catalog }: { children: string; catalog?: string }): JSX.Element {
  useEffect(
    () => void (document.title = [children, catalog, "catalog-unpacker"].filter(Boolean).join(" · ")),
    [children, catalog],
  );
  return (
    <>
      {catalog && (
        <p class="crumbs">
          <Link href="/">Catalogs</Link> / {catalog}
        </p>
      )}
      <h1>{children}</h1>
    </>
  );
}

/** Gives the children the catalog that the address names. */
export function OfCatalog({ children }: { children: (listing: CatalogListing) => JSX.Element }): JSX.Element {
  const { catalog } = useParams<{ catalog: string }>();
  const listing = useLive().listings.find(({ name }) => name === catalog);
  if (listing) return children(listing);
  return (
    <Notice tone="warn" title={`There is no catalog "${catalog}"`}>
      Choose one of the <Link href="/">catalogs</Link>.
    </Notice>
  );
}

/** A status message, with short digests, and a capital unless it starts with an address, a field or a program. */
export function sentence(message: string): string {
  return message
    .replace(/sha256:([0-9a-f]{12})[0-9a-f]{52}/g, "$1")
    .replace(/^(?!catalogd|kubectl)[a-z](?=[a-z']*[:,]? )/, (first) => first.toUpperCase());
}
