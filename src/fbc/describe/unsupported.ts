import type { BundleTraits } from "../../api/graph.ts";

/** Why OLM v1 would not install a bundle with its default settings. Empty when the catalog shows no cause. */
export function refusalsOf({ dependency, installModes, ownsApiServices }: BundleTraits): string[] {
  const modes = installModes?.join(", ") || "none";
  return [
    dependency && `it declares a dependency (${dependency})`,
    installModes && `it lacks the install mode AllNamespaces (it has ${modes})`,
    ownsApiServices && "it owns API services",
  ].filter((cause) => typeof cause === "string");
}
