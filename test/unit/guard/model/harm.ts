// What a change of catalogs does to an extension, told from what really runs and not from any status.
import { selects, walk } from "./olm.ts";

/** All that goes wrong on the way from one bundle. Equal words mean the same trouble. */
export function troublesOf(wish, catalogs, from) {
  const { path, failure } = walk(wish, catalogs, from);
  const troubles = failure ? ["is unresolvable"] : [];
  for (const [index, bundle] of path.entries()) {
    const previous = path[index - 1] ?? from;
    if (!previous) continue;
    if (bundle.version === previous.version && bundle.image !== previous.image)
      troubles.push(`gets the image ${bundle.image.split("@")[0]} for the same version`);
    if (bundle.version < previous.version) troubles.push(`goes down to ${bundle.name}`);
    // An API that first comes on this path has no users yet.
    for (const api of from?.apis ?? []) if (!bundle.apis.includes(api)) troubles.push(`loses the API ${api}`);
  }
  const home = path.at(-1)?.catalog;
  if (from && home && home !== from.catalog) troubles.push(`comes from catalog ${home}`);
  return troubles;
}

/** The troubles that `after` newly brings. `pulled` is what catalogd serves, which OLM follows meanwhile. */
export function harmsOf({ wish, installed, flight }, { before, after, pulled }) {
  // Nothing can know of a silent flight but by its being on the path.
  const running = [installed, ...(flight?.isTold ? [flight.bundle] : [])];
  const reachable = running.flatMap((from) => [before, pulled].flatMap((catalogs) => walk(wish, catalogs, from).path));
  const harms = [...running, ...reachable].flatMap((from) => {
    const known = troublesOf(wish, before, from);
    return troublesOf(wish, after, from).filter((trouble) => !known.includes(trouble));
  });
  if (installed && walk(wish, after, installed).failure) harms.push(...lossesOf(wish, installed, before, after));
  return [...new Set(harms)].map((harm) => `${wish.pkg} ${harm}`);
}

/** Whether a version that runs or may be reached gets another image. That may be held, even if OLM would pass it by. */
export function isRebuilt({ wish, installed }, { before, after }) {
  const reached = [installed ?? [], walk(wish, before, installed).path].flat();
  const offered = after.flatMap((catalog) => (selects(wish, catalog) ? (catalog.content ?? []) : []));
  const isNew = (bundle) => !before.some(({ content }) => content?.some(({ image }) => image === bundle.image));
  return reached.some(({ pkg, version, image }) =>
    offered.some((it) => it.pkg === pkg && it.version === version && it.image !== image && isNew(it)),
  );
}

/** An extension that fails already can still lose what would let it recover. */
function lossesOf(wish, installed, before, after) {
  const offers = (catalogs, test) => catalogs.some((it) => selects(wish, it) && it.content?.some(test));
  const isHome = (catalog) => catalog.name === installed.catalog && selects(wish, catalog);
  const isBack = after.some(isHome) && !before.some(({ name }) => name === installed.catalog);
  const hasPackage = ({ pkg }) => pkg === wish.pkg;
  const hasBundle = (bundle) => hasPackage(bundle) && bundle.version === installed.version;
  if (!offers(after, hasPackage) && (isBack || offers(before, hasPackage))) return ["loses its package"];
  return !offers(after, hasBundle) && offers(before, hasBundle) ? ["loses its bundle"] : [];
}
