import type { Extension, KnownBundle } from "./extension.ts";
import { describe } from "./known-bundles.ts";
import type { Hop, Side } from "./side.ts";

/** OLM applies one bundle's image over another's, or over nothing. */
export interface Leg {
  from: KnownBundle | undefined;
  to: KnownBundle;
  /** Its place among the plan's steps. Absent for one that the plan does not show, as from a step that is withdrawn. */
  step?: number;
}

/** A ClusterExtension or a Subscription, as far as it bears on how its bundles are applied. */
export interface Installer extends Pick<Extension, "name" | "package" | "account" | "skipsPreflight" | "isBoxcutter"> {
  /** Absent where it is not known. */
  installMode?: string;
  isV0?: true;
}

export type Route = [installer: Installer, legs: Leg[]];

/** The plan's own steps in order, and then the other hops that change an image. */
export function legsOf(runs: KnownBundle | undefined, { resolution }: Side, hops: Hop[]): Leg[] {
  const path = resolution.steps.map(describe);
  const planned = path.map((to, step): Leg => ({ from: path[step - 1] ?? runs, to, step }));
  const known = new Set(planned.map(legKey));
  const others = hops.filter((hop) => hop.from.image !== hop.to.image && known.size < known.add(legKey(hop)).size);
  return [...planned, ...others];
}

export function bundleKey({ image, name }: KnownBundle): string {
  return image ?? name;
}

export function legKey({ from, to }: Leg): string {
  return `${from && bundleKey(from)} ${bundleKey(to)}`;
}
