// The address holds all of a view, so that Back, a reload and a colleague get the same one.
import { useSearch } from "wouter-preact";
import { go } from "./place.ts";

export type Query = Record<string, string | undefined>;

export function withQuery(path: string, query: Query): string {
  const parameters = new URLSearchParams(
    Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : [])),
  );
  return parameters.size > 0 ? `${path}?${parameters.toString()}` : path;
}

export const packagePath = (catalog: string, name: string, query: Query = {}): string =>
  withQuery(`/catalogs/${catalog}/packages/${encodeURIComponent(name)}`, query);

export const reviewPath = (catalog: string, digest: string): string => `/catalogs/${catalog}/review/${digest}`;

export const historyPath = (catalog: string, query: Query = {}): string =>
  withQuery(`/catalogs/${catalog}/history`, query);

/** The view's query, and a way to change some of it. The router's own would decode it twice. */
export function useQuery(): [Query, (change: Query, options?: { replace: boolean }) => void] {
  useSearch();
  const current = (): Query => Object.fromEntries(new URLSearchParams(location.search));
  return [current(), (change, options) => go(withQuery(location.pathname, { ...current(), ...change }), options)];
}

/** The last part of the path, which the router decodes only by half. */
export function lastPart(): string {
  return decodeURIComponent(location.pathname.split("/").findLast(Boolean) ?? "");
}

/** The one of these digests that begins as written, with or without `sha256:`. */
export function digestAmong(revisions: { digest: string }[], written: string | undefined): string | undefined {
  const start = `sha256:${written?.toLowerCase().replace(/^sha256(:|%3a)/, "")}`;
  const [found, other] = new Set(revisions.map(({ digest }) => digest).filter((digest) => digest.startsWith(start)));
  return written && !other ? found : undefined;
}
