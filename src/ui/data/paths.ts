import { useSearchParams } from "wouter-preact";

type Query = Record<string, string | undefined>;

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

/** The view's query, and a way to change some of it. */
export function useQuery(): [Query, (change: Query, options?: { replace: boolean }) => void] {
  const [parameters, setParameters] = useSearchParams();
  const query = Object.fromEntries(parameters);
  return [query, (change, options) => setParameters(withQuery("", { ...query, ...change }), options)];
}
