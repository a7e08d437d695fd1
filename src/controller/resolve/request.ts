import { type Catalog, REFRESH_ANNOTATION } from "../../api/catalog.ts";
import { Failure, type FailureReport, reportOf } from "../../api/failure.ts";
import { durationMs } from "../../api/fields.ts";
import { pollIntervalOf, type Source, withoutPolling } from "../../api/source.ts";
import type { PackageFilter } from "../../api/spec.ts";
import type { References } from "../../ports/references.ts";
import { hashOf } from "../../runtime/hash.ts";
import type { Sources } from "../../unpack/dispatch.ts";
import { describeReference, isCredential } from "../../unpack/unpacker.ts";
import { fillVariables } from "../../unpack/variables.ts";

const MAX_REFRESH_LENGTH = 4096;
/** A status holds several copies, and a Job gets one in an environment variable, which Linux limits to 128 KiB. */
export const MAX_REQUEST_BYTES = 96 * 1024;

/** What a Catalog asks to have fetched, with its variables filled. */
export type Request = {
  /** Changes when the spec asks for other content. */
  hash: string;
  /** Changes whenever the source must be resolved again. */
  inputs: string;
  /** The same, except that it does not change with credentials. */
  basis: string;
  filter: PackageFilter | undefined;
  pollMs: number | undefined;
  refresh: string | undefined;
} & ({ source: Source } | { failure: FailureReport });

export async function requestOf(catalog: Catalog, references: References, sources: Sources): Promise<Request> {
  const { spec, metadata, status } = catalog;
  const interval = pollIntervalOf(spec.source);
  const filter = filterOf(spec.packages);
  const refresh = metadata.annotations?.[REFRESH_ANNOTATION]?.slice(0, MAX_REFRESH_LENGTH);
  const common = { filter, refresh, pollMs: interval === undefined ? undefined : durationMs(interval) };
  try {
    const source = fillVariables(spec.source, await variablesOf(catalog, references));
    const hash = hashOf(withoutPolling(source), filter);
    requireShort(source, filter);
    const install = references.install();
    const named = sources.references(source, install);
    const versions: (string | undefined)[] = [];
    for (const reference of named) versions.push(await references.version(reference));
    const shaping = versions.filter((_, index) => named[index] && !isCredential(named[index], install));
    const basis = hashOf(hash, shaping, { ...install, pullSecrets: [] }, refresh);
    // New credentials are a reason to resolve again only after a failure.
    const { resolution, attempt } = status;
    const holds = resolution?.basis === basis && !resolution.failure && !attempt?.failedAt;
    return {
      ...common,
      source,
      hash,
      basis,
      inputs: holds ? resolution.inputs : hashOf(hash, versions, install, refresh),
    };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    const failure = reportOf(error);
    const hash = hashOf(spec.source, failure);
    return { ...common, failure, hash, inputs: hashOf(hash, refresh), basis: hashOf(hash, refresh) };
  }
}

function requireShort(source: Source, filter: PackageFilter | undefined): void {
  if (Buffer.byteLength(JSON.stringify([source, filter])) <= MAX_REQUEST_BYTES) return;
  const message = `spec.source and spec.packages together are longer than the limit of ${MAX_REQUEST_BYTES / 1024} KiB; use globs, or split the Catalog`;
  throw new Failure("LimitExceeded", message, { retry: "onChange" });
}

function filterOf(packages: PackageFilter | undefined): PackageFilter | undefined {
  const { include, exclude, select, headsOnly } = packages ?? {};
  return include?.length || exclude?.length || select?.length || headsOnly ? packages : undefined;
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
