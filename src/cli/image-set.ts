// oc-mirror v2's ImageSetConfiguration.
import * as z from "zod";
import { selectedPackage } from "../api/spec.ts";
import type { Selection } from "../fbc/filter/cut/package.ts";
import { outdated, parseAs, unread } from "../runtime/parse-as.ts";
import { FieldFault } from "../runtime/unknown-keys.ts";
import { quote } from "../runtime/wording.ts";

export interface WantedEntry {
  filterCatalog: string | undefined;
  /** The SOURCE, and then the one that it is compared with. */
  sources: (string | undefined)[];
}

const SUBJECT = "the ImageSetConfiguration";
const ofV1 = (fix: string): z.ZodOptional<z.ZodNever> => outdated(`is a key of oc-mirror v1; ${fix}`);
const BOUNDS = "write minVersion and maxVersion";

/** oc-mirror takes an empty text for none. */
const text = z.string().transform((value) => value || undefined);
const bounds = {
  minVersion: text.optional(),
  maxVersion: text.optional(),
  minBundle: ofV1("write minVersion"),
  versionRange: outdated(`is not read by oc-mirror; ${BOUNDS}`),
};
const listedPackage = z
  .strictObject({
    name: z.string(),
    defaultChannel: text.optional(),
    channels: z.array(z.strictObject({ name: z.string(), ...bounds })).optional(),
    ...bounds,
    bundles: outdated(`is no longer read by oc-mirror; ${BOUNDS}`),
  })
  .transform((listed): unknown => JSON.parse(JSON.stringify(listed)))
  .pipe(selectedPackage);
const operator = z.strictObject({
  catalog: z.string(),
  targetCatalog: text.optional(),
  targetTag: text.optional(),
  full: z.boolean().optional(),
  packages: z
    .array(listedPackage)
    .refine((all) => new Set(all.map(({ name }) => name)).size === all.length, "must not have a name twice")
    .default([]),
  ...unread("targetCatalogSourceTemplate", "platforms", "skipDependencies"),
  targetName: ofV1("write targetCatalog"),
  headsOnly: ofV1("remove it, or write full: true for all versions"),
});
const imageSet = z.strictObject({
  ...unread("apiVersion", "kind", "archiveSize"),
  mirror: z.strictObject({
    operators: z.array(operator).min(1),
    ...unread("platform", "helm", "samples", "additionalImages", "blockedImages"),
  }),
  storageConfig: ofV1("remove it, and write apiVersion: mirror.openshift.io/v2alpha1"),
});

type Operator = z.infer<typeof operator>;

export function selectionOfImageSet(document: unknown, wanted: WantedEntry): Selection {
  const { full, packages } = entryFor(parseAs(imageSet, document, SUBJECT).mirror.operators, wanted);
  return { include: packages.map(({ name }) => name), select: packages, headsOnly: !full, isImageSet: true };
}

function entryFor(entries: Operator[], { filterCatalog, sources }: WantedEntry): Operator {
  const called = (name: string | undefined): Operator[] =>
    entries.filter((entry) => name !== undefined && namesOf(entry).some((each) => bare(each) === bare(name)));
  const found =
    filterCatalog === undefined ? (sources.map(called).find(({ length }) => length) ?? entries) : called(filterCatalog);
  const [entry, other] = found;
  if (entry && !other) return entry;
  const choices = (entry ? found : entries).map((each) => namesOf(each).find((name) => called(name).length === 1));
  const which = filterCatalog === undefined ? "this SOURCE" : quote(filterCatalog);
  const fix = choices.every((name) => name !== undefined)
    ? `choose one with --filter-catalog: ${choices.map(quote).join(", ")}`
    : "give each entry its own targetCatalog, and choose one with --filter-catalog";
  throw new FieldFault(`it has no single entry for ${which}; ${fix}`, ["mirror", "operators"]);
}

function namesOf({ catalog, targetCatalog, targetTag }: Operator): string[] {
  const tagged = targetTag && `${targetCatalog ?? catalog.replace(/@.*|:[^/]*$/, "")}:${targetTag}`;
  return [catalog, targetCatalog, tagged].filter((name) => name !== undefined);
}

function bare(address: string): string {
  return address.replace(/^(docker:\/\/|oci:(\/\/)?)/, "").replace(/^\.\/|\/$/g, "");
}
