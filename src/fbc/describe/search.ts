import type { PackageSummary } from "../../api/content.ts";

export interface Search {
  /** Words, each of which must be in its name, display name, description, keywords or the kinds that it provides. */
  q?: string;
  /** `KIND` or `KIND.GROUP`. */
  provides?: string;
}

/** Neither heeds case. */
export function compileSearch({ q = "", provides = "" }: Search): (summary: PackageSummary) => boolean {
  const words = q.toLowerCase().split(/\s+/).filter(Boolean);
  const wanted = provides.trim().toLowerCase();
  return ({ name, displayName, description, keywords = [], provides: provided = [] }) => {
    const apis = provided.map((api) => api.toLowerCase().split("/"));
    if (wanted && !apis.some(([group, , kind]) => wanted === kind || wanted === `${kind}.${group}`)) return false;
    const text = [name, displayName, description, ...keywords, ...apis.map(([, , kind]) => kind)]
      .join("\n")
      .toLowerCase();
    return words.every((word) => text.includes(word));
  };
}
