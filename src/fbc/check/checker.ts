import type { Finding } from "../../api/content.ts";
import { quote } from "../../runtime/wording.ts";
import { type ChannelEntry, headsOf, type PackageGraph, PropertyTable } from "../graph/graph.ts";
import { byBytes, byName } from "../order.ts";
import type { RecordKeys } from "../read/record.ts";
import { highestFirst } from "../versions/version.ts";
import { hashOf } from "./hash.ts";
import { checkPackage, isKnownSchema, type Member, type ReportOn } from "./package.ts";

export interface CheckedPackage {
  graph: PackageGraph;
  /** The records that describe it to people. */
  record?: Member;
  defaultHead?: Member;
}

/**
 * Gives the findings and the graphs. Call `announce` for every record, and then `add` for each in walk order:
 * so a package is checked, and all but its graph forgotten, as soon as its last record has come.
 */
export class Checker {
  readonly #open = new Map<string, { announced: number; members: Member[] }>();
  readonly #packages: CheckedPackage[] = [];
  readonly #findings: Finding[] = [];
  #empty = true;

  announce(keys: RecordKeys): void {
    this.#empty = false;
    const open = this.#open.get(packageOf(keys));
    if (open) open.announced++;
    else if (packageOf(keys)) this.#open.set(packageOf(keys), { announced: 1, members: [] });
  }

  add(member: Member): void {
    for (const [rule, predicate] of member.broken ?? []) this.#report(member, rule, predicate);
    const name = packageOf(member);
    const open = this.#open.get(name);
    if (!open || open.members.push(member) < open.announced) return;
    this.#open.delete(name);
    if (!open.members.some(isKnownSchema)) return;
    checkPackage(name, open.members, this.#report);
    this.#packages.push(withGraph(name, open.members));
  }

  finish(): { findings: Finding[]; packages: CheckedPackage[] } {
    const findings = this.#findings.sort(
      (a, b) => byBytes(a.file ?? "", b.file ?? "") || (a.line ?? 0) - (b.line ?? 0),
    );
    if (this.#empty) {
      const message = "the catalog has no records; check its directory, its .indexignore and the package filter";
      findings.push({ rule: "catalog-empty", severity: "error", message });
    }
    if (findings.length === 0 && this.#packages.length === 0) {
      const message = "the catalog has records but no package, so nothing can be installed from it";
      findings.push({ rule: "catalog-no-packages", severity: "warning", message });
    }
    return { findings, packages: this.#packages.sort((a, b) => byName(a.graph, b.graph)) };
  }

  readonly #report: ReportOn = (member, rule, predicate) => {
    const { file, line } = member;
    const message = `${subjectOf(member)} ${predicate}`;
    this.#findings.push({ rule, severity: "error", message, package: packageOf(member) || undefined, file, line });
  };
}

export function packageOf(keys: RecordKeys): string {
  return keys.schema === "olm.package" ? keys.name : keys.package;
}

function subjectOf(member: Member): string {
  const owner = member.package ? ` of package ${quote(member.package)}` : "";
  if (member.schema === "olm.deprecations") return `the deprecations record${owner}`;
  const noun = member.schema.replace(/^olm\./, "") || "record";
  const subject = member.name ? `${noun} ${quote(member.name)}` : `a ${noun}`;
  return member.schema === "olm.channel" ? subject + owner : subject;
}

export function withGraph(name: string, members: Member[]): CheckedPackage {
  // operator-controller writes each record to SCHEMA/NAME.json, so of two with one name it reads the last.
  const read = [...new Map(members.map((member) => [`${member.schema}/${member.name}`, member])).values()];
  const ofSchema = (schema: string): Map<string, Member> =>
    new Map(read.filter((member) => member.schema === schema).map((member) => [member.name, member]));
  const [record, channels, bundles] = [
    ofSchema("olm.package").get(name),
    ofSchema("olm.channel"),
    ofSchema("olm.bundle"),
  ];
  const others = read.filter(({ schema }) => schema !== "olm.channel" && schema !== "olm.bundle");
  const sorted = [...bundles.values()].sort(byName);
  const apis = sorted.flatMap(({ traits, apis }) =>
    traits?.apisHash && apis ? [[traits.apisHash, apis] as const] : [],
  );
  const table = new PropertyTable();
  const graph: PackageGraph = {
    name,
    hash: hashOf(
      others
        .map(({ hash }) => hash)
        .sort(byBytes)
        .join(),
    ),
    defaultChannel: record?.defaultChannel,
    channels: [...channels.values()]
      .map(({ name, hash, entries = [] }) => ({ name, hash, head: highestHead(entries, bundles), entries }))
      .sort(byName),
    bundles: sorted.map(({ name, hash, version, release, traits, properties }) => ({
      name,
      hash,
      version,
      release,
      ...traits,
      properties: table.add(properties),
    })),
    deprecations: others.flatMap(({ deprecations = [] }) => deprecations),
    apis: apis.length > 0 ? Object.fromEntries(apis) : undefined,
    properties: table.properties.length > 0 ? table.properties : undefined,
    malformed: read.flatMap(loadErrorsOf)[0],
  };
  const channel = graph.channels.find((each) => each.name === graph.defaultChannel) ?? graph.channels[0];
  return { graph, record, defaultHead: bundles.get(channel?.head ?? "") };
}

/** The rules that OLM's own loader holds a record to. */
function loadErrorsOf(member: Member): string[] {
  return (member.broken ?? []).flatMap(([rule, predicate]) =>
    rule === "record-field-type" || rule === "record-missing-schema" ? `${subjectOf(member)} ${predicate}` : [],
  );
}

function highestHead(entries: ChannelEntry[], bundles: Map<string, Member>): string | undefined {
  return headsOf(entries).sort((a, b) => highestFirst(bundles.get(a)?.version, bundles.get(b)?.version))[0];
}
