// The files of the bundle cache. They have these names on disk, in a Job's upload and between replicas.
import { promisify } from "node:util";
import { gunzip, gzipSync } from "node:zlib";
import * as z from "zod";
import { failureReport } from "../../api/status.ts";
import { type BundleFacts, FACTS_VERSION } from "../../bundle/facts.ts";
import { tooLarge } from "../../bundle/read/objects.ts";
import { hashOf } from "../../runtime/hash.ts";
import { parseAs } from "../format/json.ts";
import type { TarEntry } from "../format/tar.ts";

export const ENTRY_NAME = /^(pull|facts)-[0-9a-f]{32}$/;
export const MAX_ENTRY_BYTES = 2 * 2 ** 20;
const MAX_FACTS_BYTES = 8 * 2 ** 20;

const pull = z.intersection(
  z.object({ job: z.string(), at: z.number() }),
  z.union([z.object({ digest: z.string() }), z.object({ failure: failureReport })]),
);

/** What came of pulling one bundle, and which Job did it when. */
export type Pull = z.infer<typeof pull>;

/** A tag is resolved anew for each revision. What was pulled by its digest holds for all, and has no `revision`. */
export function pullName(key: string, revision: string | undefined): string {
  return `pull-${hashOf(key, revision ?? "")}`;
}

export function factsName(digest: string): string {
  return `facts-${hashOf(FACTS_VERSION, digest)}`;
}

export function pullEntry(key: string, revision: string | undefined, outcome: Pull): TarEntry {
  return [pullName(key, revision), Buffer.from(JSON.stringify(outcome))];
}

export function factsEntry(digest: string, facts: BundleFacts): TarEntry {
  const json = Buffer.from(JSON.stringify(facts));
  const data = gzipSync(json);
  if (json.length > MAX_FACTS_BYTES || data.length > MAX_ENTRY_BYTES)
    throw tooLarge("has over 8 MiB of schemas and rules");
  return [factsName(digest), data];
}

/** Undefined if it is damaged. */
export function pullOf(data: Buffer): Pull | undefined {
  return parseAs(pull, data.toString());
}

/** Undefined if it is damaged, which gzip's checksum shows. */
export function factsIn(data: Buffer): Promise<BundleFacts | undefined> {
  return promisify(gunzip)(data, { maxOutputLength: MAX_FACTS_BYTES })
    .then((json): BundleFacts => JSON.parse(json.toString()))
    .catch(() => undefined);
}
