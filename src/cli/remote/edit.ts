import { createInterface } from "node:readline";
import type { Catalog } from "../../api/catalog.ts";
import { listingOf } from "../../api/content.ts";
import { conditionOf, ROLLED_OUT } from "../../api/status.ts";
import { apply, awaitOutcome, type Decide } from "../../edit/apply.ts";
import type { Change } from "../../edit/changes.ts";
import { signed } from "../../edit/decision.ts";
import { summaryOf } from "../../guard/summary.ts";
import { countOf } from "../../runtime/wording.ts";
import { shortDigest } from "../../api/revisions.ts";
import type { Judgement } from "../../guard/harm-hold.ts";
import type { Hold } from "../../guard/policy.ts";
import { holdAfterEdit } from "../../guard/preview.ts";
import { verdictOf } from "../../plan/verdict.ts";
import { diffOf } from "./diff.ts";
import type { EditFlags } from "../flags/remote.ts";
import { type Assessment, dangerOf, impactFields } from "../impact.ts";
import { print, printJson, tell } from "../output.ts";
import { renderImpact } from "../plan-text.ts";
import { type Cell, renderTable } from "../table.ts";
import type { Cluster } from "./cluster.ts";
import { clusterReader, openCluster } from "./reader.ts";
import { type AssessFlags, assess } from "./survey.ts";

type Flags = EditFlags & AssessFlags & { isBlind?: boolean };

/**
 * Shows the impact of one change to a Catalog, makes it, waits for it to take effect and prints the result.
 * `isBlind` is for an approval that names no digest, which with no terminal nobody may have reviewed.
 */
export async function edit(name: string, flags: Flags, unsigned: Decide): Promise<void> {
  const cluster = await openCluster(flags);
  const before = await cluster.get(name);
  const { impact, hold } = await preview(cluster, before, unsigned(before), flags);
  const signature = {
    user: flags.dryRun ? undefined : await cluster.user(),
    at: new Date().toISOString(),
    reason: flags.reason,
    skipWindows: flags.now,
    accepted: impact && summaryOf(verdictOf(impact)),
  };
  const decide: Decide = (catalog) => signed(unsigned(catalog), signature);
  const change = decide(before);
  if (hold) tell(`What is served does not change: ${hold.message}`);
  else if (impact) await showImpact(impact, flags);
  const danger = impact && !hold && dangerOf(impact);
  if (danger) tell(`warning: this ${danger}`);
  if (flags.dryRun) return printManifest(name, change, flags);
  if (danger && !flags.yes) {
    const hasTerminal = process.stdin.isTTY && process.stderr.isTTY;
    if (hasTerminal && !(await agrees("Go ahead? [y/N] "))) throw new Error(`catalog "${name}" was left as it is`);
    if (!hasTerminal && flags.isBlind) {
      const named = `name the digest that you reviewed, ${shortDigest(change.serves ?? "")}, or `;
      const fix = `${flags.elsewhere ? "" : named}pass --yes`;
      throw new Error(`catalog "${name}" was left as it is, since there is no terminal to ask on; ${fix}`);
    }
  }
  const onWait = (message: string): void => tell(`waiting: ${message}`);
  const after = await awaitOutcome(cluster, await apply(cluster, before, decide), { timeout: flags.timeout, onWait });
  if (flags.format === "json") return printJson({ ...listingOf(after), ...impactFields(hold ? undefined : impact) });
  return print(renderTable(resultRows(before, after)));
}

/** What the change would do if its revision went out, and why the policy would hold that revision all the same. */
async function preview(
  cluster: Cluster,
  catalog: Catalog,
  change: Change,
  flags: Flags,
): Promise<{ impact?: Assessment; hold?: Hold }> {
  const { revision, offering } = catalog.status;
  const { serves: to, leftToPolicy } = change;
  if (to === undefined || (to === revision?.digest && !offering?.message)) return {};
  const [reader, listing, move] = [clusterReader(cluster), listingOf(catalog), { from: revision?.digest, to }];
  const impact = await assess(reader, listing, move, flags);
  if (!leftToPolicy) return { impact };
  const judgement: Judgement = impact ? verdictOf(impact) : { kind: "notOffered" };
  // With the service down, the policy says that it cannot compare the two.
  const diff = await diffOf(reader, listing, move).catch(() => undefined);
  return { impact, hold: holdAfterEdit(catalog, leftToPolicy, { judgement, diff }) };
}

async function showImpact(impact: Assessment, { format, dryRun }: EditFlags): Promise<void> {
  if (impact.total === 0 && !dangerOf(impact)) return;
  const text = `${renderImpact(impact, impact.total)}\n`;
  // Standard output is then for a program, or for a manifest.
  if (format === "json" || dryRun) process.stderr.write(text);
  else await print(text);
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
    ["Approved:", status.overtaken?.find(({ digest }) => digest === spec.publish.approvedDigest)?.message],
    ["Proposed:", proposed?.message],
    [
      "Rollout:",
      isNew && conditionOf(status, ROLLED_OUT) && `follow it with "kubectl catalog rollout ${metadata.name}"`,
    ],
    ["Not ready:", ready?.status === "False" && ready.message !== proposed?.message && ready.message],
  ];
  return rows.flatMap(([label, text]) => (text ? [[label, text]] : []));
}

async function printManifest(name: string, change: Change, { format }: EditFlags): Promise<void> {
  if (format === "json") return printJson(change.manifest?.lines ?? change.patch);
  return print((await import("../../edit/manifest.ts")).manifestText(name, change));
}
