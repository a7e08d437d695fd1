import type { Catalog } from "../api/catalog.ts";
import { shortDigest } from "../api/revisions.ts";
import type { Source } from "../api/source.ts";
import { conditionOf, keptRevisions, type Revision } from "../api/status.ts";
import { stableJson } from "../runtime/stable-json.ts";
import { approval, approvalOf, type Change } from "./changes.ts";
import { pinnedSource } from "./pinned-source.ts";

/** The fields with which a cluster gets at a host, which differ between clusters. */
const ACCESS = /Secret$|^caConfigMap$|^plainHTTP$|^insecureSkipTLSVerify$|^verify$/;

/** Approves what another cluster has verified, and names its exact source if this Catalog does not keep it. */
export function promotion(catalog: Catalog, verified: Revision, promotedFrom: string): Change {
  const { metadata, spec, status } = catalog;
  const { digest } = verified;
  const decision = { digest, action: "Promote", promotedFrom } as const;
  const isKept = keptRevisions(status).some((kept) => kept.digest === digest);
  if (isKept) return { ...approval(catalog, digest), decision };

  const theirs = pinnedSource(verified.resolvedSource);
  if (!theirs) {
    const fix = `give this Catalog the same content, or ${promotedFrom}'s image tag "verified" as its source`;
    throw new Error(
      `catalog "${metadata.name}" lacks revision ${shortDigest(digest)}, which has no exact source; ${fix}`,
    );
  }
  const source = withAccessOf(spec.source, theirs);
  const packages =
    stableJson(verified.filter ?? {}) === stableJson(spec.packages ?? {}) ? undefined : (verified.filter ?? {});
  const change = approvalOf(catalog, verified);
  const { publish } = change.patch.spec ?? {};
  const replaced = {
    source: replacing(spec.source, source),
    ...(packages && { packages: replacing(spec.packages, packages) }),
  };
  const notes = [`Replace the whole of spec.source${packages ? " and spec.packages" : ""} with this.`];
  return {
    ...change,
    decision,
    patch: { spec: { ...replaced, publish } },
    manifest: { notes, lines: { spec: { source, packages, publish } } },
    outcome(latest) {
      const { attempt } = latest.status;
      const unpacked = conditionOf(latest.status, "Unpacked");
      if (keptRevisions(latest.status).some((kept) => kept.digest === digest)) return change.outcome(latest);
      if (unpacked?.reason === "UnpackFailed")
        return conditionOf(latest.status, "Stalled") ? { failure: unpacked.message } : { waitingFor: unpacked.message };
      return unpacked?.status === "True"
        ? { failure: `that source gives revision ${attempt?.digest} here` }
        : "waiting";
    },
  };
}

function withAccessOf(own: Source, theirs: Source): Source {
  const [mine, other]: unknown[] = [own[theirs.type], theirs[theirs.type]];
  if (!isMapping(mine) || !isMapping(other) || hostOf(mine) !== hostOf(other)) return theirs;
  const fields = [
    ...Object.entries(other).filter(([field]) => !ACCESS.test(field)),
    ...Object.entries(mine).filter(([field]) => ACCESS.test(field)),
  ];
  return { type: theirs.type, [theirs.type]: Object.fromEntries(fields) };
}

function hostOf({ repository, url, ref }: Record<string, unknown>): string | undefined {
  const address = repository ?? url ?? ref;
  return typeof address === "string" ? /^(?:\w+:\/\/)?([^/]+)/.exec(address)?.[1] : undefined;
}

/** The merge patch that leaves nothing of `before`. */
function replacing(before: unknown, after: unknown): unknown {
  if (!isMapping(before) || !isMapping(after)) return after ?? null;
  return Object.fromEntries(
    Object.keys({ ...before, ...after }).map((key) => [key, replacing(before[key], after[key])]),
  );
}

function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
