import type { PackageGraph } from "../fbc/graph/graph.ts";
import { parseVersion } from "../fbc/versions/version.ts";
import { clip, countOf, firstFew, printable, quote } from "../runtime/wording.ts";
import { Candidates } from "./candidates.ts";
import { type OlmCatalog, usedBy } from "./catalog.ts";
import { type Constraint, parseConstraint } from "./constraint.ts";
import type { Extension, Installed } from "./extension.ts";
import type { Resolution } from "./resolve.ts";

const MAX_DEPRECATION_CHARACTERS = 300;
const PIN = "set spec.source.catalog.version to a range that leaves it out";

/** How a resolution ends and, for a failure, its reason and its fix. */
export function explain(extension: Extension, catalogs: readonly OlmCatalog[], resolution: Resolution): string {
  const { steps, reached, end } = resolution;
  switch (end.kind) {
    case "settled": {
      const verb = steps.length === 0 ? "stays at" : extension.installed ? "upgrades to" : "installs";
      const hops = steps.length > 1 ? ` in ${countOf(steps.length, "step")}` : "";
      const cycle = cycleBehind(end.pick.graph, end.pick.bundle.name);
      const note = cycle ? `; the upgrade graph has a cycle through ${quote(cycle)}, which OLM does not go round` : "";
      return `${verb} ${quote(end.pick.bundle.name)} from catalog ${quote(end.pick.catalog.name)}${hops}${note}`;
    }
    case "noCatalog":
      return "no catalog matches its selector, so OLM keeps what is installed";
    case "invalidSelector":
      return "its selector is invalid; use In or NotIn with values, or Exists or DoesNotExist with none";
    case "invalidRange":
      return `the version range ${quote(extension.version ?? "")} is invalid; write one such as "1.2.x" or ">=1.2.0 <2"`;
    case "invalidVersion":
      return `OLM picks ${quote(end.pick.bundle.name)}, which has no valid version; correct it in the catalog`;
    case "dependency": {
      const { name, dependency } = end.pick.bundle;
      const fix = name === reached?.name ? "remove the property from the catalog" : `${PIN}, or remove the property`;
      return `OLM picks ${quote(name)} and refuses it, because it declares a dependency (${dependency}); ${fix}`;
    }
    case "apiServices":
      return `OLM picks ${quote(end.pick.bundle.name)} and refuses it, because it owns API services; ${PIN}`;
    case "installMode": {
      const fix = `${PIN}, or set spec.config.inline.watchNamespace to suit the bundle`;
      return `OLM picks ${quote(end.pick.bundle.name)} and refuses it, because it lacks the install mode ${extension.installMode}; ${fix}`;
    }
    case "malformed":
      return `OLM cannot load package ${quote(extension.package)} from catalog ${quote(end.catalog)}: ${printable(end.fault)}`;
    case "tie": {
      const names = firstFew(end.picks.map(({ catalog }) => quote(catalog.name)));
      const fix = "give one a higher priority, or select one in spec.source.catalog.selector";
      return `the catalogs ${names} offer package ${quote(extension.package)} at the same priority; ${fix}`;
    }
    case "noBundle":
      return whyNoBundle(extension, usedBy(extension, catalogs), reached);
  }
}

/** Names the first of OLM's tests that leaves nothing. */
function whyNoBundle(extension: Extension, catalogs: OlmCatalog[], reached: Installed | undefined): string {
  const { channels, version } = extension;
  const name = `package ${quote(extension.package)}`;
  const offers = (inChannels: string[], range?: string): boolean =>
    catalogs.some((catalog) => {
      const graph = catalog.packages.get(extension.package);
      return graph && new Candidates(catalog, graph, inChannels, range ? parseConstraint(range) : undefined).best();
    });
  const where = channels.length > 0 ? ` in channel ${channels.map(quote).join(" or ")}` : "";
  const matching = version ? ` that matches version ${quote(version)}` : "";
  if (catalogs.length === 0) return "no available catalog matches its selector; add one, or change the selector";
  if (!catalogs.some(({ packages }) => packages.get(extension.package)?.bundles.length)) {
    return `no catalog that it selects has ${name}; add the package to one, or correct packageName or the selector`;
  }
  if (where && !offers(channels)) return `${name} has no bundle${where}; change spec.source.catalog.channels`;
  const prerelease = version && !offers(channels, version) && prereleaseFor(extension, catalogs);
  if (prerelease) {
    const [major = 0n, minor = 0n] = parseVersion(prerelease)?.core.map(BigInt) ?? [];
    const range = `>=${major}.${minor}.0-0 <${major}.${minor + 1n}.0-0`;
    const why = `those that come close are prereleases, such as ${prerelease}, which only a range with a prerelease takes`;
    return `${name} has no bundle${where}${matching}: ${why}; set spec.source.catalog.version to one such as ${quote(range)}`;
  }
  if (!reached || (version && !offers(channels, version))) {
    return `${name} has no bundle${where}${matching}; change spec.source.catalog.version, or add such a bundle`;
  }
  if (!parseVersion(reached.version)) {
    return `the installed version ${quote(reached.version)} is not a semantic version; correct status.install.bundle`;
  }
  const fix = `${version ? "widen spec.source.catalog.version, " : ""}add an upgrade edge, or set upgradeConstraintPolicy to SelfCertified`;
  return `no bundle${where}${matching} is ${quote(reached.name)} or a direct upgrade from it; ${fix}`;
}

/** A version that the extension's range would take, were it not a prerelease. */
function prereleaseFor(
  { package: name, channels, version = "" }: Extension,
  catalogs: OlmCatalog[],
): string | undefined {
  const allows = parseConstraint(version);
  const [found] = catalogs.flatMap((catalog) => {
    const graph = catalog.packages.get(name);
    const released: Constraint = (each) => !!allows?.({ ...each, prerelease: [] });
    return (graph && new Candidates(catalog, graph, channels, released).best()?.bundle.version) ?? [];
  });
  return found;
}

/** A bundle that some channel's `replaces` chain from `start` comes back to. */
function cycleBehind({ channels }: PackageGraph, start: string): string | undefined {
  for (const { entries } of channels) {
    const replaced = new Map(entries.map(({ name, replaces }) => [name, replaces]));
    const seen = new Set<string>();
    for (let name: string | undefined = start; name; name = replaced.get(name)) {
      if (seen.has(name)) return name;
      seen.add(name);
    }
  }
  return undefined;
}

/** What is deprecated of the bundle on which it settles. */
export function warningsOf({ channels }: Extension, { end }: Resolution): string[] {
  if (end.kind !== "settled") return [];
  const warnings: string[] = [];

  const { graph, bundle } = end.pick;
  const through = graph.channels.filter(({ entries }) => entries.some(({ name }) => name === bundle.name));
  const followed = new Set(channels.length > 0 ? channels : through.map(({ name }) => name));
  for (const { schema, name = graph.name, message } of graph.deprecations) {
    const applies = schema === "olm.package" || (schema === "olm.channel" ? followed.has(name) : name === bundle.name);
    const words = printable(clip(message.replace(/\s+/g, " ").trim(), MAX_DEPRECATION_CHARACTERS));
    if (applies) warnings.push(`${printable(schema.replace("olm.", ""))} ${quote(name)} is deprecated: ${words}`);
  }
  return warnings;
}
