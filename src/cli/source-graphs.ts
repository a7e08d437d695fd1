import { firstFindings, formatFinding, isError } from "../fbc/check/findings.ts";
import type { PackageGraph } from "../fbc/graph/graph.ts";
import type { CheckedCatalog } from "../fbc/pipeline/catalog.ts";
import { UnreadableFiles } from "../fbc/pipeline/unreadable.ts";
import { countOf } from "../runtime/wording.ts";
import type { CatalogFlags } from "./flags/catalog.ts";
import { tell } from "./output.ts";
import { withCatalog } from "./read-source.ts";

/**
 * Reads a SOURCE for a command that goes on despite findings. Messages call it `which`, such as "the first catalog",
 * because an address may hold a token.
 */
export async function withLenientCatalog<T>(
  { source, which }: { source: string; which: string },
  flags: CatalogFlags,
  signal: AbortSignal,
  use: (catalog: CheckedCatalog) => T | Promise<T>,
): Promise<T> {
  try {
    return await withCatalog(source, flags, signal, (catalog) => {
      const errors = catalog.findings.filter(isError);
      const count = countOf(errors.length, "finding");
      // Without the filter, validate may find nothing.
      const isFiltered = flags.filter ?? flags.include ?? flags.exclude;
      if (errors.length > 0 && isFiltered)
        tell(`warning: ${which}, as filtered, has ${count}: ${firstFindings(errors)}`);
      else if (errors.length > 0) tell(`warning: ${which} has ${count}; run validate`);
      for (const finding of catalog.findings) if (!isError(finding)) tell(`in ${which}: ${formatFinding(finding)}`);
      return use(catalog);
    });
  } catch (error) {
    if (error instanceof UnreadableFiles) error.message = `in ${which}: ${error.message}`;
    throw error;
  }
}

export function graphsOfSource(
  source: string,
  which: string,
  flags: CatalogFlags,
  signal: AbortSignal,
): Promise<PackageGraph[]> {
  return withLenientCatalog({ source, which }, flags, signal, ({ graphs }) => graphs);
}

/** The last part of an address, which holds no token. */
export function nameOfSource(source: string): string {
  return (
    source
      .replace(/[?#].*/s, "")
      .split("/")
      .findLast(Boolean) ?? source
  );
}
