import { useEffect, useState } from "preact/hooks";

/** With neither field, it is still loading. */
export interface Result<T> {
  value?: T;
  error?: unknown;
}

/** Loads again when the key's JSON changes, and never gives the answer to an earlier key. */
export function useAsync<T>(load: () => Promise<T>, key: unknown[]): Result<T> {
  const wanted = JSON.stringify(key);
  const [state, setState] = useState<Result<T> & { key?: string }>({});
  useEffect(() => {
    let isCurrent = true;
    load().then(
      (value) => isCurrent && setState({ key: wanted, value }),
      (error: unknown) => isCurrent && setState({ key: wanted, error }),
    );
    return () => (isCurrent = false);
  }, [wanted]);
  return state.key === wanted ? state : {};
}
