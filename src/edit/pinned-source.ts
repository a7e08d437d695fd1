import { type ExactSource, type Source, sourceMembers } from "../api/source.ts";

/** The `spec.source` that asks for just this content. ConfigMaps and local files have no way to. */
export function pinnedSource(exact: ExactSource): Source | undefined {
  const { type } = exact;
  if (type === "configMaps" || type === "local") return undefined;
  const fields = Object.entries(exact[type] ?? {}).filter(([field]) => field in sourceMembers[type].shape);
  return { type, [type]: Object.fromEntries(fields) };
}
