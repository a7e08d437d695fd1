import type { BundleTraits, ChannelEntry, Deprecation, JsonProperty } from "../graph/graph.ts";
import type { Limits } from "../limits.ts";
import { type Fields, fieldOf } from "../read/fields.ts";
import type { RecordKeys } from "../read/record.ts";
import { quote } from "../../runtime/wording.ts";
import { checkBundle, readShape } from "./bundle.ts";
import { checkChannel } from "./channel.ts";
import type { Report, Rule } from "./rules.ts";
import { bundleRecord, channelRecord, deprecationsRecord, packageRecord } from "./schemas.ts";
import type { Shape } from "./shape.ts";
import { traitsOf } from "./traits.ts";

/** What the rules across records need to know of one, and the rules that it breaks by itself. It is JSON. */
export interface Facts {
  defaultChannel?: string;
  entries?: ChannelEntry[];
  version?: string;
  release?: string;
  traits?: BundleTraits;
  apis?: string[];
  properties?: JsonProperty[];
  deprecations?: Deprecation[];
  broken?: [rule: Rule, predicate: string][];
}

const DNS_LABEL = /^[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?$/;

export function examine(fields: Fields, keys: RecordKeys, limits: Limits): Facts {
  const broken: [Rule, string][] = [];
  const facts = examineBySchema(fields, keys, limits, (rule, predicate) => broken.push([rule, predicate]));
  return broken.length > 0 ? { ...facts, broken } : facts;
}

function examineBySchema(fields: Fields, keys: RecordKeys, limits: Limits, report: Report): Facts {
  const read = <T>(shape: Shape<T>): T => readShape(shape, fields, "", "record-field-type", report);
  if (isTemplate(fields, keys)) {
    report(
      "catalog-template",
      "is part of a template, not a catalog; run opm alpha render-template on it, and use what that prints",
    );
    return {};
  }
  switch (keys.schema) {
    case "olm.package":
      return examinePackage(read(packageRecord), keys, report);
    case "olm.channel":
      return examineChannel(read(channelRecord), fieldOf(fields, "entries"), keys, report);
    case "olm.bundle": {
      const bundle = read(bundleRecord);
      return { ...checkBundle(bundle, keys, limits, report), ...traitsOf(bundle) };
    }
    case "olm.deprecations":
      return examineDeprecations(read(deprecationsRecord), keys, report);
    case "":
      report("record-missing-schema", "has no schema; add one, or list the file in .indexignore");
      return {};
    default:
      return {};
  }
}

/** The oldest kind of template has no schema of its own: its bundles are nothing but an image. */
function isTemplate(fields: Fields, { schema }: RecordKeys): boolean {
  const isBareBundle = schema === "olm.bundle" && Object.keys(fields).length === 2 && "image" in fields;
  return isBareBundle || /^olm\.(template\.|semver$|composite(\.|$))/.test(schema);
}

function examinePackage({ defaultChannel }: ReturnType<typeof packageRecord>, keys: RecordKeys, report: Report): Facts {
  if (!keys.name) report("package-missing-name", "has no name");
  else if (!DNS_LABEL.test(keys.name)) {
    const form = 'at most 63 lower-case letters, digits and "-", with no "-" at either end';
    report("package-invalid-name", `has an invalid name; use ${form}`);
  }
  if (!defaultChannel) report("package-missing-default-channel", "has no defaultChannel");
  return { defaultChannel: defaultChannel || undefined };
}

function examineChannel(
  channel: ReturnType<typeof channelRecord>,
  written: unknown,
  keys: RecordKeys,
  report: Report,
): Facts {
  const entries = channelEntries(channel);
  checkChannel(entries, written, keys, report);
  return { entries };
}

/** Without the fields that are empty. */
export function channelEntries(channel: ReturnType<typeof channelRecord>): ChannelEntry[] {
  return channel.entries.map(({ name, replaces, skips, skipRange }) => ({
    name,
    replaces: replaces || undefined,
    skips: skips.length > 0 ? skips : undefined,
    skipRange: skipRange || undefined,
  }));
}

function examineDeprecations(record: ReturnType<typeof deprecationsRecord>, keys: RecordKeys, report: Report): Facts {
  if (!keys.package) report("deprecation-missing-package", "names no package");
  const seen = new Set<string>();
  const deprecations = record.entries.map(({ reference: { schema, name }, message }, index) => {
    const entry = `entries[${index}]`;
    if (!["olm.package", "olm.channel", "olm.bundle"].includes(schema)) {
      const fix = "use olm.package, olm.channel or olm.bundle";
      report("deprecation-invalid-reference", `has the reference.schema ${quote(schema)} in ${entry}; ${fix}`);
    } else if (schema === "olm.package" && name) {
      report("deprecation-invalid-reference", `has a name in the olm.package reference of ${entry}; remove it`);
    }
    if (seen.has(`${schema}/${name}`)) report("deprecation-duplicate-reference", `repeats a reference in ${entry}`);
    seen.add(`${schema}/${name}`);
    if (!message) report("deprecation-missing-message", `has no message in ${entry}`);
    return { schema, name: name || undefined, message };
  });
  return { deprecations };
}
