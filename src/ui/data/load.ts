// Every read of the page. One that fails says why, and is tried again for as long as it is shown.
import { QueryClient, useQuery } from "@tanstack/preact-query";
import { CatalogClient, CatalogError } from "../../client/index.ts";
import { request } from "./client-platform.ts";

const RETRY_MS = 2000;

/** With neither field, it is still loading. With both, the value is the last one that could be had. */
export interface Result<T> {
  value?: T;
  error?: unknown;
}

export const queries = new QueryClient({
  defaultOptions: {
    // A key names all that its answer depends on. The server is on loopback, so being offline is no reason to wait.
    queries: { staleTime: Number.POSITIVE_INFINITY, retry: true, retryDelay: RETRY_MS, networkMode: "always" },
    mutations: { networkMode: "always" },
  },
});

export const client = new CatalogClient({ url: location.origin, retryMs: 0 });

export function useLoad<T>(key: unknown[], load: () => Promise<T>, { everyMs = 0 } = {}): Result<T> {
  const { data, failureReason } = useQuery({
    queryKey: key,
    queryFn: load,
    ...(everyMs > 0 && { refetchInterval: everyMs, refetchOnWindowFocus: "always" }),
  });
  return { value: data, error: failureReason ?? undefined };
}

/** Asks the program that serves the page. With a body it is a POST. */
export async function ask<T>(
  path: string,
  { body, timeoutMs }: { body?: object; timeoutMs?: number } = {},
): Promise<T> {
  const init = body && { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const { status, bytes } = await request(`/ui/api/${path}`, init, timeoutMs);
  const answer = JSON.parse(new TextDecoder().decode(bytes));
  if (status !== 200) throw new CatalogError(answer.message, { status });
  return answer;
}
