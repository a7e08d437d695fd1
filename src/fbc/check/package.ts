import type { RecordKeys } from "../read/record.ts";
import { firstFew, printable, quote } from "../../runtime/wording.ts";
import type { Facts } from "./facts.ts";
import type { Rule } from "./rules.ts";

/** What stays in memory of a record. */
export interface Member extends RecordKeys, Facts {
  file: string;
  line: number;
  hash: string;
  /** Gives its canonical bytes, where they are kept. */
  read?: () => Buffer;
}

/** The records of one package. Of several with one name, the first stands for all. */
interface Package {
  name: string;
  record?: Member;
  channels: Map<string, Member>;
  bundles: Map<string, Member>;
  /** Its records that are neither channels nor bundles. */
  others: Member[];
}

export type ReportOn = (member: Member, rule: Rule, predicate: string) => void;

/** Checks the rules that span a package's records. */
export function checkPackage(name: string, members: Member[], report: ReportOn): void {
  const unique = (schema: string, rule: Rule, keyOf = (member: Member) => member.name): Map<string, Member> => {
    const ofSchema = members.filter((member) => member.schema === schema);
    return firstOfEach(ofSchema, keyOf, (member, first) => {
      report(member, rule, `is already defined at ${printable(first.file)}:${first.line}`);
    });
  };
  const found: Package = {
    name,
    record: unique("olm.package", "package-duplicate").get(name),
    channels: unique("olm.channel", "channel-duplicate"),
    bundles: unique("olm.bundle", "bundle-duplicate"),
    others: members.filter(({ schema }) => schema !== "olm.channel" && schema !== "olm.bundle"),
  };
  unique("olm.deprecations", "deprecation-duplicate-record", () => "");
  checkPackageRecord(found, members, report);
  checkMembership(found, members, report);
  checkVersions(found, report);
  checkDeprecationTargets(found, report);
}

function firstOfEach(
  members: Member[],
  keyOf: (member: Member) => string,
  onRepeat: (member: Member, first: Member) => void,
): Map<string, Member> {
  const firsts = new Map<string, Member>();
  for (const member of members) {
    const first = firsts.get(keyOf(member));
    if (first) onRepeat(member, first);
    else firsts.set(keyOf(member), member);
  }
  return firsts;
}

export function isKnownSchema({ schema }: Pick<RecordKeys, "schema">): boolean {
  return ["olm.package", "olm.channel", "olm.bundle", "olm.deprecations"].includes(schema);
}

function checkPackageRecord({ name, record, channels }: Package, members: Member[], report: ReportOn): void {
  if (!record) {
    const first = members.find(isKnownSchema);
    if (first) report(first, "package-unknown", `is in package ${quote(name)}, which has no olm.package record`);
  } else if (channels.size === 0) {
    report(record, "package-no-channels", "has no channels");
  } else if (record.defaultChannel && !channels.has(record.defaultChannel)) {
    const known = firstFew([...channels.keys()].map(quote), 5);
    const predicate = `has the defaultChannel ${quote(record.defaultChannel)}, but its channels are ${known}`;
    report(record, "package-unknown-default-channel", predicate);
  }
}

function checkMembership({ bundles }: Package, members: Member[], report: ReportOn): void {
  const listed = new Set<string>();
  for (const channel of members) {
    for (const { name } of channel.entries ?? []) {
      listed.add(name);
      if (!name || bundles.has(name)) continue;
      report(channel, "entry-unknown-bundle", `lists ${quote(name)}, but the package has no such bundle`);
    }
  }
  for (const bundle of bundles.values()) {
    if (!listed.has(bundle.name))
      report(bundle, "bundle-in-no-channel", "is in no channel; list it in one or remove it");
  }
}

function checkVersions({ bundles }: Package, report: ReportOn): void {
  firstOfEach(
    [...bundles.values()].filter(({ version }) => version),
    ({ version, release = "" }) => `${version} ${release}`,
    (bundle, first) => {
      report(bundle, "bundle-duplicate-version", `has the version ${bundle.version}, as ${quote(first.name)} does`);
    },
  );
}

function checkDeprecationTargets({ others, channels, bundles }: Package, report: ReportOn): void {
  for (const record of others) {
    for (const { schema, name = "" } of record.deprecations ?? []) {
      const targets = schema === "olm.channel" ? channels : schema === "olm.bundle" ? bundles : undefined;
      if (!targets || targets.has(name)) continue;
      report(record, "deprecation-unknown-target", `names the ${schema} ${quote(name)}, which the package lacks`);
    }
  }
}
