import { readFile } from "node:fs/promises";
import * as z from "zod";
import { codeOf, messageOf } from "../api/failure.ts";
import { packageFilter } from "../api/spec.ts";
import type { Selection } from "../fbc/filter/cut/package.ts";
import { parseAs } from "../runtime/parse-as.ts";
import { textOfFile } from "../runtime/text.ts";
import { FieldFault, nearestName } from "../runtime/unknown-keys.ts";
import { quote } from "../runtime/wording.ts";
import { forEachDocument } from "../standalone/manifest-files.ts";
import { CATALOG_KEYS, refuseUnknownFields } from "../standalone/olm-fields.ts";
import type { CatalogFlags } from "./flags/catalog.ts";
import { selectionOfImageSet, type WantedEntry } from "./image-set.ts";
import { UsageError } from "./usage-error.ts";

const FORMS = "it must hold packages: at its top level, a Catalog or an ImageSetConfiguration";
const KINDS = ["Catalog", "ImageSetConfiguration"];

const kinded = z.looseObject({ kind: z.string().optional() });
const plain = z.strictObject({ packages: packageFilter });
const catalog = z.object({ spec: z.object({ packages: packageFilter.default({}) }) });

/** What `--filter`, `--include` and `--exclude` together keep of a SOURCE. */
export async function selectionOf(source: string, flags: CatalogFlags): Promise<Selection> {
  const { filter: path, filterCatalog, include, exclude = [], counterpart } = flags;
  const selection = path === undefined ? {} : await readFilter(path, { filterCatalog, sources: [source, counterpart] });
  if (filterCatalog !== undefined && !selection.isImageSet) {
    throw new UsageError("--filter-catalog chooses an entry of an ImageSetConfiguration; give one with --filter");
  }
  if (path === undefined) return { include, exclude: flags.exclude };
  if (include && selection.include?.length) {
    throw new UsageError(`--include and ${path} both name the packages to keep; use one of the two, or --exclude`);
  }
  return { ...selection, include: include ?? selection.include, exclude: [...(selection.exclude ?? []), ...exclude] };
}

async function readFilter(path: string, wanted: WantedEntry): Promise<Selection> {
  const bytes = await readFile(path).catch((error: unknown) => {
    throw new UsageError(`--filter names ${path}, which cannot be read (${codeOf(error)})`);
  });
  const found: Selection[] = [];
  try {
    forEachDocument([[path, textOfFile(path, bytes)]], (document) => found.push(...selectionsIn(document, wanted)));
  } catch (error) {
    throw new UsageError(messageOf(error));
  }
  const [selection, other] = found;
  if (other) throw new UsageError(`${path}: it has ${found.length} filters; keep one`);
  if (!selection) throw new UsageError(`${path}: ${FORMS}`);
  return selection;
}

/** None for another object, since a Catalog's manifest may have its Secret or ConfigMap beside it. */
function selectionsIn(document: unknown, wanted: WantedEntry): Selection[] {
  const object = kinded.safeParse(document).data;
  if (!object) throw new Error(FORMS);
  const { kind } = object;
  if (kind === undefined) {
    if (!Object.keys(object).some((key) => nearestName(key, ["packages"]))) throw new Error(FORMS);
    return [parseAs(plain, object).packages];
  }
  const meant = nearestName(kind, KINDS);
  if (meant && meant !== kind) throw new FieldFault(`there is no kind ${quote(kind)}; write ${meant}`, ["kind"]);
  if (kind !== "Catalog") return meant ? [selectionOfImageSet(object, wanted)] : [];
  refuseUnknownFields({ ...object, kind }, CATALOG_KEYS);
  return [parseAs(catalog, object).spec.packages];
}
