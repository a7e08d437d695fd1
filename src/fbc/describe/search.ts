import type { PackageSummary } from "../../api/content.ts";

export interface Search {
  /** Words, each of which must be in its name, display name, description, keywords or the kinds that it provides. */
  q?: string;
  /** `KIND`, `KIND.GROUP`, a CRD's name or a group. */
  provides?: string;
}

/** What people call a `GROUP/VERSION/KIND`, in lower case. A catalog does not have the plural, so it is guessed. */
export function namesOfApi(api: string): string[] {
  const [group = "", , kind = ""] = api.toLowerCase().split("/");
  const forms = [kind, `${kind}s`, `${kind}es`, kind.replace(/y$/, "ies")];
  return [group, ...forms, ...forms.map((form) => `${form}.${group}`)];
}

/** Neither heeds case. */
export function compileSearch({ q = "", provides = "" }: Search): (summary: PackageSummary) => boolean {
  const words = q.toLowerCase().split(/\s+/).filter(Boolean);
  const wanted = provides.trim().toLowerCase();
  return ({ name, displayName, description, keywords = [], provides: provided = [] }) => {
    const apis = provided.map((api) => api.toLowerCase().split("/"));
    if (wanted && !provided.some((api) => namesOfApi(api).includes(wanted))) return false;
    const text = [name, displayName, description, ...keywords, ...apis.map(([, , kind]) => kind)]
      .join("\n")
      .toLowerCase();
    return words.every((word) => text.includes(word));
  };
}
