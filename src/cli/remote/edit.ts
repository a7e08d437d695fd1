import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Catalog } from "../../api/catalog.ts";
import { listingOf } from "../../api/content.ts";
import { durationMs } from "../../api/fields.ts";
import { conditionOf } from "../../api/status.ts";
import { countOf, printable } from "../../fbc/wording.ts";
import { print, printJson } from "../output.ts";
import type { Change } from "./changes.ts";
import type { Cluster } from "./cluster.ts";
import type { EditFlags } from "../flags/remote.ts";
import { openCluster } from "./reader.ts";
import { type Cell, renderTable } from "../table.ts";

const POLL_MS = 250;
const MAX_CONFLICTS = 10;

type Decide = (catalog: Catalog) => Change;
type Catalogs = Pick<Cluster, "get" | "patch">;

/** Makes one change to a Catalog, waits for it to take effect and prints the result. */
export async function edit(name: string, flags: EditFlags, decide: Decide): Promise<void> {
  const cluster = await openCluster(flags);
  const before = await cluster.get(name);
  if (flags.dryRun) return printManifest(name, decide(before), flags);
  const { change, patched } = await apply(cluster, before, decide);
  const after = await awaitOutcome(cluster, patched, change, flags.timeout);
  return flags.format === "json" ? printJson(listingOf(after)) : print(renderTable(resultRows(before, after)));
}

/** A conflict is most often a status write. The patch is sent again only if the newer Catalog leads to the same one. */
export async function apply(
  catalogs: Catalogs,
  read: Catalog,
  decide: Decide,
): Promise<{ change: Change; patched: Catalog }> {
  const { name, uid } = read.metadata;
  const { patch } = decide(read);
  for (let catalog = read, tries = 0; tries < MAX_CONFLICTS; tries++) {
    const change = decide(catalog);
    if (catalog.metadata.uid !== uid || !isDeepStrictEqual(change.patch, patch)) break;
    const patched = await catalogs.patch(catalog, patch);
    if (patched) return { change, patched };
    catalog = await catalogs.get(name);
  }
  throw new Error(`catalog "${name}" changed meanwhile, so it was left as it is; look at it again`);
}

async function awaitOutcome(catalogs: Catalogs, patched: Catalog, change: Change, timeout: string): Promise<Catalog> {
  const { name, uid, generation } = patched.metadata;
  const deadline = performance.now() + durationMs(timeout);
  for (let catalog = patched; ; catalog = await catalogs.get(name)) {
    if (catalog.metadata.uid !== uid || !change.stands(catalog)) {
      throw new Error(`something else undid the change to catalog "${name}"; if git manages it, use --dry-run`);
    }
    const outcome = catalog.status.observedGeneration >= generation ? change.outcome(catalog) : "waiting";
    if (outcome === "done") return catalog;
    if (outcome !== "waiting") throw new Error(printable(outcome.failure));
    if (performance.now() >= deadline) {
      throw new Error(`the change is made, but has not taken effect after ${timeout}: ${standingOf(catalog)}`);
    }
    await sleep(POLL_MS);
  }
}

function standingOf({ metadata, status }: Catalog): string {
  const unmet = ["Ready", "Unpacked"].map((type) => conditionOf(status, type)).find((it) => it?.status === "False");
  const isCurrent = status.observedGeneration === metadata.generation;
  return (isCurrent && unmet?.message) || "the controller has not answered; check that it is running";
}

function resultRows(before: Catalog, { metadata, spec, status }: Catalog): Cell[][] {
  const { revision, proposed } = status;
  const ready = conditionOf(status, "Ready");
  const isNew = revision?.digest !== before.status.revision?.digest;
  const facts = revision && [
    countOf(revision.packages, "package"),
    countOf(revision.bundles, "bundle"),
    ...(isNew ? [] : ["as before"]),
  ];
  const isPinned = revision && revision.digest === spec.publish.pinnedDigest;
  const rows: [string, string | false | undefined][] = [
    ["Catalog:", metadata.name],
    ["Serving:", revision ? `${revision.digest} (${facts?.join(", ")})` : "nothing"],
    ["Changes:", isNew && revision?.changes],
    ["Pinned:", isPinned && `until "kubectl catalog unpin ${metadata.name}"`],
    ["Proposed:", proposed?.message],
    ["Not ready:", ready?.status === "False" && ready.message !== proposed?.message && ready.message],
  ];
  return rows.flatMap(([label, text]) => (text ? [[label, text]] : []));
}

async function printManifest(name: string, { patch, manifest }: Change, { format }: EditFlags): Promise<void> {
  const { notes, lines } = manifest ?? { notes: [], lines: patch };
  if (format === "json") return printJson(lines);
  const { dump } = await import("js-yaml");
  const comments = [`For the manifest of Catalog ${name}.`, ...notes].map((note) => `# ${note}\n`);
  return print(comments.join("") + dump(lines, { lineWidth: -1 }));
}
