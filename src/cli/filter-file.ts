import { readFile } from "node:fs/promises";
import * as z from "zod";
import { codeOf, messageOf } from "../api/failure.ts";
import { packageFilter, selectedPackage } from "../api/spec.ts";
import type { Selection } from "../fbc/filter/cut/package.ts";
import { quote } from "../runtime/wording.ts";
import { textOfFile } from "../runtime/text.ts";
import { documentsIn, parseAs } from "../standalone/manifest-files.ts";
import type { CatalogFlags } from "./flags/catalog.ts";
import { UsageError } from "./usage-error.ts";

const FORMS = "it must hold packages: at its top level, a Catalog or an ImageSetConfiguration";

const kinded = z.object({ kind: z.string().optional() });
const plain = z.strictObject({ packages: packageFilter });
const catalog = z.object({ spec: z.object({ packages: packageFilter.default({}) }) });
const operator = z.object({
  catalog: z.string(),
  full: z.boolean().optional(),
  packages: z.array(selectedPackage).default([]),
});
const imageSet = z.object({ mirror: z.object({ operators: z.array(operator).min(1) }) });

/** What `--filter`, `--include` and `--exclude` together keep of a SOURCE. */
export async function selectionOf(source: string, flags: CatalogFlags): Promise<Selection> {
  const { filter: path, include, exclude = [], counterpart } = flags;
  if (path === undefined) return { include, exclude: flags.exclude };
  const bytes = await readFile(path).catch((error: unknown) => {
    throw new UsageError(`--filter names ${path}, which cannot be read (${codeOf(error)})`);
  });
  const selection = inFile(path, () => selectionIn(documentsIn(path, textOfFile(path, bytes)), [source, counterpart]));
  if (include && selection.include?.length) {
    throw new UsageError(`--include and ${path} both name the packages to keep; use one of the two, or --exclude`);
  }
  return { ...selection, include: include ?? selection.include, exclude: [...(selection.exclude ?? []), ...exclude] };
}

function inFile(path: string, read: () => Selection): Selection {
  try {
    return read();
  } catch (error) {
    const message = messageOf(error);
    throw new UsageError(message.startsWith(path) ? message : `${path}: ${message}`);
  }
}

/** A Catalog's manifest may have its Secret or ConfigMap beside it. */
function selectionIn(documents: unknown[], sources: (string | undefined)[]): Selection {
  const kindOf = (document: unknown): string | undefined => kinded.safeParse(document).data?.kind;
  const filters = documents.filter((it) => [undefined, "Catalog", "ImageSetConfiguration"].includes(kindOf(it)));
  const [document] = filters;
  if (filters.length > 1) throw new Error(`it has ${filters.length} filters; keep one`);
  if (kindOf(document) === "Catalog") return parseAs(catalog, document).spec.packages;
  if (kindOf(document)) return selectionOfEntry(entryFor(parseAs(imageSet, document).mirror.operators, sources));
  if (!z.object({ packages: z.looseObject({}) }).safeParse(document).success) throw new Error(FORMS);
  return parseAs(plain, document).packages;
}

type Operator = z.infer<typeof operator>;

function entryFor(entries: Operator[], sources: (string | undefined)[]): Operator {
  const bare = (address = ""): string => address.replace(/^(docker:\/\/|oci:(\/\/)?)/, "").replace(/^\.\/|\/$/g, "");
  const matches = sources.map((source) => entries.filter((entry) => source && bare(entry.catalog) === bare(source)));
  const [entry, other] = matches.find(({ length }) => length > 0) ?? entries;
  if (entry && !other) return entry;
  const names = entries.map((each) => quote(each.catalog)).join(", ");
  throw new Error(
    `it has no single entry for this SOURCE, but these catalogs: ${names}; name one, or keep only its entry`,
  );
}

function selectionOfEntry({ full, packages }: Operator): Selection {
  return { include: packages.map(({ name }) => name), select: packages, headsOnly: !full, headsByChannel: true };
}
