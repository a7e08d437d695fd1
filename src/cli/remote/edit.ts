import { createInterface } from "node:readline";
import type { Catalog } from "../../api/catalog.ts";
import { listingOf } from "../../api/content.ts";
import { conditionOf } from "../../api/status.ts";
import { apply, awaitOutcome, type Decide } from "../../edit/apply.ts";
import type { Change } from "../../edit/changes.ts";
import { countOf } from "../../fbc/wording.ts";
import type { EditFlags } from "../flags/remote.ts";
import { type Assessment, dangerOf, impactFields } from "../impact.ts";
import { print, printJson, tell } from "../output.ts";
import { renderImpact } from "../plan-text.ts";
import { type Cell, renderTable } from "../table.ts";
import type { Cluster } from "./cluster.ts";
import { clusterReader, openCluster } from "./reader.ts";
import { assess } from "./survey.ts";

/** Shows the impact of one change to a Catalog, makes it, waits for it to take effect and prints the result. */
export async function edit(name: string, flags: EditFlags, decide: Decide): Promise<void> {
  const cluster = await openCluster(flags);
  const before = await cluster.get(name);
  const change = decide(before);
  const impact = await showImpact(cluster, before, change, flags);
  const danger = impact && dangerOf(impact);
  if (danger) tell(`warning: this ${danger}`);
  if (flags.dryRun) return printManifest(name, change, flags);
  if (danger && !flags.yes && process.stdin.isTTY && process.stderr.isTTY && !(await agrees("Go ahead? [y/N] "))) {
    throw new Error(`catalog "${name}" was left as it is`);
  }
  const onWait = (message: string): void => tell(`waiting: ${message}`);
  const after = await awaitOutcome(cluster, await apply(cluster, before, decide), { timeout: flags.timeout, onWait });
  if (flags.format === "json") return printJson({ ...listingOf(after), ...impactFields(impact) });
  return print(renderTable(resultRows(before, after)));
}

async function showImpact(
  cluster: Cluster,
  catalog: Catalog,
  { serves: to }: Change,
  { format, dryRun }: EditFlags,
): Promise<Assessment | undefined> {
  const from = catalog.status.revision?.digest;
  if (to === undefined || to === from) return undefined;
  const impact = await assess(clusterReader(cluster), listingOf(catalog), { from, to });
  if (!impact?.total) return impact;
  const text = `${renderImpact(impact, impact.total)}\n`;
  // Standard output is then for a program, or for a manifest.
  if (format === "json" || dryRun) process.stderr.write(text);
  else await print(text);
  return impact;
}

/** The terminal stays in its usual mode, so Ctrl-C ends the command, and Ctrl-D is a no. */
async function agrees(question: string): Promise<boolean> {
  process.stderr.write(question);
  const answers = createInterface({ input: process.stdin, terminal: false });
  const { value = "" } = await answers[Symbol.asyncIterator]().next();
  answers.close();
  return /^\s*y(es)?\s*$/i.test(value);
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

async function printManifest(name: string, change: Change, { format }: EditFlags): Promise<void> {
  if (format === "json") return printJson(change.manifest?.lines ?? change.patch);
  return print((await import("../../edit/manifest.ts")).manifestText(name, change));
}
