// Made-up packages. A catalog's content is a list of bundles, and a version N stands for 1.N.0.
import { createHash } from "node:crypto";

const hashOf = (value) => createHash("sha256").update(JSON.stringify(value)).digest("hex");
const byName = (a, b) => (a.name < b.name ? -1 : 1);
const versionsOf = (bundles) => bundles.map(({ version }) => version);

export const semver = (version) => `1.${version}.0`;

function bundleOf(catalog, pkg, version, rest) {
  const image = `registry.example/${catalog}/${pkg}:${version}`;
  return { name: `${pkg}.v${version}`, pkg, version, image, apis: ["Base", "Extra"], skips: [], ...rest };
}

function next(bundles, { catalog, pkg }, rest) {
  const head = bundles.at(-1);
  const inherited = head && { replaces: head.name, apis: head.apis };
  return [...bundles, bundleOf(catalog, pkg, (head?.version ?? 0) + 1, { ...inherited, ...rest })];
}

const withHead = (bundles, change) => bundles.map((it) => (it === bundles.at(-1) ? { ...it, ...change(it) } : it));
const rebuilt = ({ image }) => ({ image: image.replace("@", "-rebuilt@") });

/** What a publisher may do to one package's bundles, which are in the order of their versions. */
export const RELEASES = {
  ship: (bundles, place) => next(bundles, place),
  shipSkipping: (bundles, place) => next(bundles, place, { skips: bundles.slice(0, -1).map(({ name }) => name) }),
  shipWithNewApi: (bundles, place) =>
    next(bundles, place, { apis: [...(bundles.at(-1)?.apis ?? []), `New${Math.max(0, ...versionsOf(bundles))}`] }),
  shipWithoutApi: (bundles, place) => next(bundles, place, { apis: bundles.at(-1)?.apis.slice(0, -1) ?? [] }),
  shipWithDependency: (bundles, place) => next(bundles, place, { dependency: true }),
  /** The head gives way to a version that skips it, and has only the APIs of the one before. */
  shipInPlaceOfHead(bundles, place) {
    const [before, head] = [bundles.at(-2), bundles.at(-1)];
    const edges = before && { replaces: before.name, skips: [head.name], apis: before.apis };
    return next(bundles, place, edges).filter((it) => it !== head);
  },
  /** It leads on from a version that this catalog lacks, and the other may get. */
  shipAhead: (bundles, place) => next(next(bundles, place), place).toSpliced(-2, 1),
  withdrawHead: (bundles) => bundles.slice(0, -1),
  withdrawOldest: (bundles) => bundles.slice(1),
  leadBackFromHead: (bundles) => withHead(bundles.slice(0, -1), () => ({ skips: [bundles.at(-1).name] })),
  rebuildHead: (bundles) => withHead(bundles, rebuilt),
  renameHead: (bundles) => withHead(bundles, (head) => ({ ...rebuilt(head), name: `${head.name}-b` })),
  rebuildHeadWithoutApi: (bundles) => withHead(bundles, (head) => ({ ...rebuilt(head), apis: head.apis.slice(0, -1) })),
  dropPackage: () => [],
};

export function released(content, release, place) {
  const own = content.filter(({ pkg }) => pkg === place.pkg);
  const all = [...content.filter((bundle) => !own.includes(bundle)), ...RELEASES[release](own, place)];
  // An image has one set of APIs, as a real one does.
  const sealed = all.map((it) => ({ ...it, image: `${it.image.split("@")[0]}@sha256:${hashOf(it.apis)}` }));
  return sealed.sort((a, b) => a.pkg.localeCompare(b.pkg) || a.version - b.version);
}

/** The content as the store and catalogd's reader give it. */
export function graphsOf(content, packages = new Set(content.map(({ pkg }) => pkg))) {
  return [...packages]
    .map(String)
    .sort()
    .flatMap((name) => {
      const bundles = content.filter(({ pkg }) => pkg === name);
      if (bundles.length === 0) return [];
      const entries = bundles.map(({ name, replaces, skips }) => ({ name, replaces, skips })).sort(byName);
      const graph = ({ name, version, image, apis, dependency }) => ({
        name,
        hash: hashOf([name, version, image, apis, dependency]),
        version: semver(version),
        image,
        ...(apis.length > 0 && { apisHash: hashOf(apis) }),
        ...(dependency && { dependency: "olm.package.required", dependenciesHash: hashOf("dependency") }),
      });
      return {
        name,
        hash: hashOf(name),
        defaultChannel: "stable",
        channels: [{ name: "stable", hash: hashOf(entries), head: bundles.at(-1).name, entries }],
        bundles: bundles.map(graph).sort(byName),
        deprecations: [],
        apis: Object.fromEntries(
          bundles.map(({ apis }) => [hashOf(apis), apis.map((kind) => `${name}.example/v1/${kind}`)]),
        ),
      };
    });
}
