import { Command } from "commander";
import { type CatalogStatus, conditionOf, type Publication, type Revision } from "../../api/status.ts";
import { describePublication } from "../../guard/publication.ts";
import { printable } from "../../runtime/wording.ts";
import { type FormatFlag, formatOption } from "../flags/catalog.ts";
import { print, printJson, tell } from "../output.ts";
import { addReaderFlags, parseCatalogName, type ReaderFlags } from "../flags/remote.ts";
import { openReader } from "../remote/reader.ts";
import { shortDigest, whyNothingIsServed } from "../../api/revisions.ts";
import { ageOf, type Cell, heading, renderTable } from "../table.ts";

interface Entry extends Revision {
  state: "proposed" | "overtaken" | "served" | "pinned" | "earlier";
  publication?: Publication;
  verified?: boolean;
  until?: string;
  publishedAt?: string;
  reason?: string;
  missing?: boolean;
}

const EXAMPLES = `
Examples:
  kubectl catalog history community
  kubectl catalog history community -o json | jq '.revisions[].resolvedSource'`;

export function historyCommand(): Command {
  const command = new Command("history")
    .description("List the revisions that a catalog keeps: the proposed, the served and earlier ones")
    .argument("<catalog>", "the Catalog's name", parseCatalogName)
    .addOption(formatOption());
  return addReaderFlags(command).addHelpText("after", EXAMPLES).action(history);
}

async function history(name: string, flags: ReaderFlags & FormatFlag): Promise<void> {
  const listing = await (await openReader(flags)).get(name);
  const revisions = entriesOf(listing.status);
  if (flags.format === "json") return printJson({ revisions });
  if (revisions.length === 0) return tell(whyNothingIsServed(listing));
  const sources = (await import("../../unpack/table.ts")).createSources();
  const rows = revisions.map((entry) => [
    shortDigest(entry.digest),
    stateOf(entry),
    entry.publishedAt && ageOf(entry.publishedAt, Date.now()),
    entry.publication && `${entry.publication.how}${entry.verified ? ",Verified" : ""}`,
    entry.packages,
    entry.findings,
    sources.describe(entry.resolvedSource).replace(/\b([0-9a-f]{12})[0-9a-f]{28,52}$/, "$1"),
    entry.changes,
  ]);
  const header = heading("REVISION", "STATE", "PUBLISHED", "BY", "PACKAGES", "FINDINGS", "SOURCE", "CHANGES");
  const records = revisions.flatMap(({ digest, publication }) =>
    publication && publication.how !== "Policy"
      ? `${printable(`${shortDigest(digest)}: ${describePublication(publication)}`)}\n`
      : [],
  );
  return print([renderTable([header, ...rows]), records.join("")].filter(Boolean).join("\n"));
}

/** What a pin displaced is both proposed and in the history; it is listed once. */
function entriesOf(status: CatalogStatus): Entry[] {
  const { proposed, revision, history: earlier = [] } = status;
  const isPinned = conditionOf(status, "Ready")?.reason === "Pinned";
  const displaced = earlier.find(({ digest }) => digest === proposed?.digest);
  const entries: (Entry | undefined)[] = [
    proposed && {
      state: "proposed",
      ...proposed,
      publishedAt: displaced?.publishedAt,
      publication: displaced?.publication,
    },
    ...(status.overtaken ?? []).map((kept): Entry => ({ state: "overtaken", ...kept })),
    revision && { state: isPinned ? "pinned" : "served", ...revision },
    ...earlier.filter((kept) => kept !== displaced).map((kept): Entry => ({ state: "earlier", ...kept })),
  ];
  return entries.filter((entry) => entry !== undefined);
}

function stateOf({ state, reason, missing, until }: Entry): Cell {
  if (missing) return { text: "missing (restoring)", colour: "yellow" };
  if (state === "earlier" || reason === "Overtaken") return state;
  return reason
    ? { text: `${state} (${reason}${until ? ` until ${until}` : ""})`, colour: "yellow" }
    : { text: state, colour: "green" };
}
