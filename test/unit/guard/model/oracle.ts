// Watches all that reaches OLM, and blames the guard for each harm that the admin did not choose.
import { harmsOf, isRebuilt, troublesOf } from "./harm.ts";
import { selects } from "./olm.ts";

export const OWNER = "catalogd.operatorframework.io/owner";

const isMirror = (clusterCatalog) => Boolean(clusterCatalog?.metadata.ownerReferences?.length);
const replacing = (catalogs, name, catalog) => [
  ...catalogs.filter((it) => it.name !== name),
  ...(catalog ? [catalog] : []),
];

export class Oracle {
  violations = [];
  /** By Catalog, the digest whose approval is not spent. */
  approvals = new Map();
  /** By Catalog, what its held revision was seen to harm before a slip, and how things stood then. */
  #slips = new Map();
  /** By Catalog, a hold for harm since its last publication, and whether its labels or `spec.olm` changed meanwhile. */
  #holds = new Map();
  #cluster;

  constructor(cluster) {
    this.#cluster = cluster;
    cluster.onWrite = (catalog, status) => this.#written(catalog, status);
    cluster.onMirror = (before, after) => this.#mirrored(before, after);
    cluster.onPull = (clusterCatalog) => this.#pulled(clusterCatalog);
  }

  /** Call it before a slip. Until that is undone, it must not let out what is held now. */
  slipping() {
    for (const name of this.#cluster.stored.keys()) {
      const move = this.#heldMove(name);
      if (!move || !this.#cluster.status(name).proposed?.impact?.harmed || this.#slips.has(name)) continue;
      const harmed = [...this.#cluster.extensions.values()].filter((it) => harmsOf(it, move).length > 0);
      const offer = move.before.find((it) => it.name === name);
      if (offer) this.#slips.set(name, { offer, wishes: new Map(harmed.map((it) => [it, it.wish])) });
    }
  }

  /** A Catalog whose slip took its mirror away has yet to be judged, when that comes back. */
  undone() {
    for (const name of this.#slips.keys()) if (this.#cluster.clusterCatalogs.has(name)) this.#slips.delete(name);
  }

  /** Call it when a Catalog's labels or `spec.olm` change, or it is deleted. */
  edited(name) {
    if (this.#holds.has(name)) this.#holds.set(name, { isEdited: true });
  }

  /** Once all is calm: complains if OLM lacks a source's newest content for no reason. */
  expectDelivered(name, isJustApproved) {
    const cluster = this.#cluster;
    const move = this.#heldMove(name, cluster.source(name));
    if (!move) return;
    const { status } = cluster.stored.get(name);
    const isApproved = isJustApproved || (status.proposed && status.proposed.digest === this.approvals.get(name));
    const extensions = [...cluster.extensions.values()];
    const isAtRest = ({ wish, installed }) => troublesOf(wish, move.after, installed).length === 0;
    const hold = this.#holds.get(name);
    const mayBeHeld =
      extensions.some((it) => harmsOf(it, move).length > 0 || isRebuilt(it, move)) ||
      (hold && (hold.isEdited || !extensions.every(isAtRest)));
    if (mayBeHeld && !isApproved) return;
    const said = status.proposed?.message ?? cluster.condition(name, "OfferedToOLM")?.message;
    this.violations.push(`${name} never published ${mayBeHeld ? "an approved" : "a harmless"} update: ${said}`);
  }

  /** The move to some content, by default the held one, unless the mirror has it. */
  #heldMove(name, wanted) {
    const cluster = this.#cluster;
    const { metadata, spec, status } = cluster.stored.get(name);
    const content = wanted ?? (status.proposed && cluster.contentAt(status.proposed.digest));
    const before = cluster.offers(true);
    const isOut =
      isMirror(cluster.clusterCatalogs.get(name)) && before.find((it) => it.name === name).content === content;
    if (!content || !spec.olm || isOut) return undefined;
    const after = replacing(before, name, { name, labels: metadata.labels, priority: spec.olm.priority, content });
    return { before, after, pulled: cluster.offers() };
  }

  #written({ metadata: { name }, status: before }, after) {
    const served = before.revision?.digest;
    if (served !== after.revision?.digest && served === this.approvals.get(name)) this.approvals.delete(name);
    // Nothing is held any more once the source is back at what is served, or the held revision is approved.
    const digest = after.revision?.digest;
    const isOver = before.proposed && !after.proposed && digest && [served, this.approvals.get(name)].includes(digest);
    if (isOver) this.#slips.delete(name);
    const isHeldForHarm = [after.proposed, after.offering].some((held) => held?.impact?.harmed > 0);
    if (isHeldForHarm && !this.#holds.has(name)) this.#holds.set(name, { isEdited: false });
  }

  #mirrored(target, next) {
    const cluster = this.#cluster;
    const { name } = next.metadata;
    const { ref } = next.spec.source.image;
    const offer = cluster.offer(next, true);
    const old = target && cluster.offer(target, true);
    const wasMirror = isMirror(target);
    if (!isMirror(next)) {
      if (old.content !== offer.content) this.violations.push(`${name} changed a ClusterCatalog that is not its own`);
      return;
    }
    if (wasMirror && target.spec.source.image.ref === ref) return;

    const slip = this.#slips.get(name);
    const { publish, suspend } = cluster.stored.get(name).spec;
    const isNamed = [publish.pinnedDigest, this.approvals.get(name)].includes(ref.split("@")[1]);
    this.#slips.delete(name);
    if (!cluster.status(name).proposed) this.#holds.delete(name);
    if (isNamed) return;
    if (suspend && wasMirror) this.violations.push(`${name} published while suspended`);
    if (publish.policy === "Automatic") return;

    const [offers, pulled] = [cluster.offers(true), cluster.offers()];
    // A mirror's new labels and priority are the admin's own act.
    const before = replacing(offers, name, wasMirror ? { ...offer, content: old.content } : old);
    const move = { before, after: replacing(offers, name, offer), pulled };
    const act = wasMirror ? "published" : target ? "took over" : "offered";
    for (const extension of cluster.extensions.values()) {
      if (!target && this.#awaitsAnother(extension, name, offer)) continue;
      for (const harm of harmsOf(extension, move)) this.violations.push(`${name} ${act}, and ${harm}`);
    }
    if (slip) this.#judgeWithoutSlip(name, slip, offer.content);
  }

  /** Of two catalogs that come to an extension with none, one is first. If each waited, neither would come. */
  #awaitsAnother({ wish, installed }, name, offer) {
    const cluster = this.#cluster;
    const hasPackage = (content) => content.some(({ pkg }) => pkg === wish.pkg);
    if (installed?.catalog === name || hasPackage(offer.content)) return false;
    if (cluster.offers().some((catalog) => selects(wish, catalog))) return false;
    return [...cluster.stored.values()].some(({ metadata, spec, status }) => {
      const first = status.revision ?? status.proposed;
      const isComing = metadata.name !== name && spec.olm && first && selects(wish, metadata);
      return isComing && hasPackage(cluster.contentAt(first.digest));
    });
  }

  #judgeWithoutSlip(name, { offer, wishes }, content) {
    const cluster = this.#cluster;
    const before = replacing(cluster.offers(true), name, offer);
    const move = { before, after: replacing(before, name, { ...offer, content }), pulled: before };
    for (const [extension, wish] of wishes) {
      if (cluster.extensions.get(wish.pkg) !== extension || extension.wish.max !== wish.max) continue;
      for (const harm of harmsOf({ installed: extension.installed, wish }, move))
        this.violations.push(`${name} let a slip end its hold, and once that is undone ${harm}`);
    }
  }

  #pulled(clusterCatalog) {
    const { name, annotations } = clusterCatalog.metadata;
    const isGuarded = annotations?.[OWNER] === "Catalog" && this.#cluster.stored.get(name)?.spec.olm;
    if (isGuarded && !clusterCatalog.spec.source.image.ref.includes("@"))
      this.violations.push(`catalogd pulled the moved tag of ${name} while it was being guarded`);
  }
}
