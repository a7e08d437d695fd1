import { type Catalog, REFRESH_ANNOTATION } from "../../api/catalog.ts";
import { Failure, type FailureReport, reportOf } from "../../api/failure.ts";
import { durationMs } from "../../api/fields.ts";
import { pollIntervalOf, type Source, withoutPolling } from "../../api/source.ts";
import type { PackageFilter } from "../../api/spec.ts";
import type { Sources } from "../../unpack/dispatch.ts";
import { describeReference } from "../../unpack/unpacker.ts";
import { fillVariables } from "../../unpack/variables.ts";
import { hashOf } from "../../runtime/hash.ts";
import type { References } from "../ports.ts";

const MAX_REFRESH_LENGTH = 4096;

/** What a Catalog asks to have fetched, with its variables filled. */
export type Request = {
  /** Changes when the spec asks for other content. */
  hash: string;
  /** Changes whenever the source must be resolved again. */
  inputs: string;
  filter: PackageFilter | undefined;
  pollMs: number | undefined;
  refresh: string | undefined;
} & ({ source: Source } | { failure: FailureReport });

export async function requestOf(catalog: Catalog, references: References, sources: Sources): Promise<Request> {
  const { spec, metadata } = catalog;
  const interval = pollIntervalOf(spec.source);
  const filter = filterOf(spec.packages);
  const refresh = metadata.annotations?.[REFRESH_ANNOTATION]?.slice(0, MAX_REFRESH_LENGTH);
  const common = { filter, refresh, pollMs: interval === undefined ? undefined : durationMs(interval) };
  try {
    const source = fillVariables(spec.source, await variablesOf(catalog, references));
    const hash = hashOf(withoutPolling(source), filter);
    const install = references.install();
    const versions = sources.references(source, install).map((reference) => references.version(reference));
    return { ...common, source, hash, inputs: hashOf(hash, versions, install, refresh) };
  } catch (error) {
    const failure = reportOf(error);
    const hash = hashOf(spec.source, failure);
    return { ...common, failure, hash, inputs: hashOf(hash, refresh) };
  }
}

function filterOf(packages: PackageFilter | undefined): PackageFilter | undefined {
  return packages?.include?.length || packages?.exclude?.length ? packages : undefined;
}

async function variablesOf({ spec }: Catalog, references: References): Promise<Record<string, string>> {
  if (!spec.variablesFrom) return references.variables();
  const reference = { kind: "ConfigMap", name: spec.variablesFrom.configMap } as const;
  const data = await references.read(reference);
  if (!data) {
    const message = `${describeReference(reference)}, which variablesFrom names, does not exist; create it`;
    throw new Failure("InvalidVariable", message, { retry: "onChange" });
  }
  return { ...references.variables(), ...Object.fromEntries([...data].map(([key, value]) => [key, value.toString()])) };
}
