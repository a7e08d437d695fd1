// operator-controller, restated without any of src/plan, so that the two can disagree.
// A catalog here is { name, labels, priority, content }, and has no content until catalogd serves it.
import { semver } from "./packages.ts";

export function selects({ tier }, { labels }) {
  return tier === undefined || labels.tier === tier;
}

/** One resolution: { bundle }, { failure }, or {} where OLM keeps what is installed because nothing is selected. */
export function pick(wish, catalogs, from) {
  const { pkg, min = 0, max = Infinity } = wish;
  const selected = catalogs.filter((catalog) => selects(wish, catalog));
  if (selected.length === 0 && from && rangeOf(wish) === undefined) return {};
  if (selected.some(({ content }) => !content)) return { failure: "a catalog is not being served" };
  const follows = ({ version, replaces, skips }) =>
    !from || version === from.version || replaces === from.name || skips.includes(from.name);
  const bests = selected.flatMap(({ name, priority, content }) => {
    const best = content.findLast((it) => it.pkg === pkg && it.version >= min && it.version <= max && follows(it));
    return best ? { priority, bundle: { ...best, catalog: name } } : [];
  });
  const top = bests.filter(({ priority }) => bests.every((other) => other.priority <= priority));
  if (top.length === 0) return { failure: "no bundles found" };
  if (top.length > 1) return { failure: "found bundles in multiple catalogs with the same priority" };
  return top[0].bundle.dependency ? { failure: "the bundle has a dependency" } : { bundle: top[0].bundle };
}

/** The bundles that OLM would apply, pass after pass, up to the one that it rests on or to a failure. */
export function walk(wish, catalogs, from) {
  const { bundle, failure } = pick(wish, catalogs, from);
  if (!bundle) return { path: [], failure };
  if (isSame(bundle, from)) return { path: [bundle] };
  const rest = walk(wish, catalogs, bundle);
  return { ...rest, path: [bundle, ...rest.path] };
}

function isSame(bundle, other) {
  return bundle.name === other?.name && bundle.image === other.image;
}

function rangeOf({ min, max }) {
  if (min !== undefined) return `>=${semver(min)}`;
  return max === undefined ? undefined : `<=${semver(max)}`;
}

export class Extension {
  generation = 1;
  installed;
  /** The bundle that was resolved and has yet to land, and whether the status tells of it. */
  flight;
  /** Whether OLM cannot read its releases, and so drops `status.install`. */
  blind = false;
  #failure;
  #observed;

  constructor(uid, wish) {
    this.uid = uid;
    this.wish = wish;
  }

  edit(wish) {
    this.wish = wish;
    this.generation++;
  }

  /** Lands what is in flight, or takes one hop: `atOnce`, `rollingOut` or `silently`. */
  pass(catalogs, manner = "atOnce") {
    if (this.blind) return;
    if (this.flight) {
      this.installed = this.flight.bundle;
      this.#failure = this.flight = undefined;
      return;
    }
    const { bundle, failure } = pick(this.wish, catalogs, this.installed);
    const isHop = bundle && !isSame(bundle, this.installed);
    if (isHop && manner !== "atOnce") this.flight = { bundle, isTold: manner === "rollingOut" };
    else if (bundle) this.installed = bundle;
    if (this.flight && !this.flight.isTold) return;
    this.#failure = failure;
    this.#observed = this.generation;
  }

  /** The ClusterExtension. */
  object() {
    const { pkg, tier } = this.wish;
    const catalog = { packageName: pkg, version: rangeOf(this.wish), selector: tier && { matchLabels: { tier } } };
    return {
      apiVersion: "olm.operatorframework.io/v1",
      kind: "ClusterExtension",
      metadata: { name: pkg, uid: this.uid, generation: this.generation },
      spec: { namespace: pkg, serviceAccount: { name: "installer" }, source: { sourceType: "Catalog", catalog } },
      status: this.#status(),
    };
  }

  #status() {
    const { installed, blind, flight } = this;
    if (this.#observed === undefined && !installed && !blind) return undefined;
    const observedGeneration = this.#observed;
    const condition = (type, status, reason, message) => ({ type, status, reason, message, observedGeneration });
    const progressing = (reason, message) => condition("Progressing", "True", reason, message);
    if (blind) {
      const message = "cannot read the releases";
      return { conditions: [condition("Installed", "Unknown", "Failed", message), progressing("Retrying", message)] };
    }
    const progress = flight?.isTold
      ? progressing("RollingOut", "Revision is rolling out")
      : progressing(this.#failure ? "Retrying" : "Succeeded", this.#failure ?? "Desired state reached");
    if (!installed) {
      const reason = this.#failure ? "Failed" : "Absent";
      return { conditions: [condition("Installed", "False", reason, "No bundle installed"), progress] };
    }
    const message = `Installed bundle ${installed.image} successfully`;
    return {
      install: { bundle: { name: installed.name, version: semver(installed.version) } },
      conditions: [condition("Installed", "True", "Succeeded", message), progress],
    };
  }
}
