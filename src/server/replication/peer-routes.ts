import type { ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { isWhole } from "../../store/catalog-store.ts";
import { ChunkedRevision } from "../../store/read/chunked-revision.ts";
import { idsOf, MANIFEST_ENTRY } from "../../store/format/contents.ts";
import { Format1Revision } from "../../store/repair/format1.ts";
import { chunkIds } from "../../store/format/manifest.ts";
import { parseName, type RevisionId } from "../../store/format/revision-id.ts";
import type { Store } from "../../store/store.ts";
import { packTar, type TarEntry } from "../../store/format/tar.ts";
import type { Authorizer } from "../http/authorization.ts";
import { HttpError } from "../http/http-error.ts";
import { sendChunks, sendJson } from "../http/respond.ts";
import type { PeerRoute } from "../http/routes.ts";
import type { Copies, FetchOutcome } from "./copies.ts";

interface Parts {
  store: Store;
  copies: Copies;
  authorizer: Authorizer;
  peerTimeoutMs: number;
}

const STATUS_BY_OUTCOME = { stored: 200, fetching: 202, absent: 502, unavailable: 502, diskFull: 507 };
const TAR = { "content-type": "application/x-tar", "cache-control": "no-store" };

/**
 * GET gives this replica's manifest of a revision, and a POST of hashes to `chunks` below it gives those chunks.
 * A POST to the revision itself has this replica fetch a copy.
 */
export async function answerPeer(response: ServerResponse, route: PeerRoute, parts: Parts): Promise<void> {
  const { req: request } = response;
  await parts.authorizer.requireReplica(request);
  const id = parseName(route.revision);
  if (!id) throw new HttpError(400, "the path does not name a revision");
  if (route.name === "peer" && request.method === "POST") {
    // A long download must not look like silence, so the caller is told to ask again.
    const outcome = await Promise.race([
      hold(id, parts),
      sleep(parts.peerTimeoutMs / 4, "fetching" as const, { ref: false }),
    ]);
    return sendJson(response, STATUS_BY_OUTCOME[outcome], { outcome });
  }
  const revision = await parts.store.open(id);
  if (revision instanceof Format1Revision) return sendChunks(response, 200, TAR, packTar(revision.entries()));
  if (!(revision instanceof ChunkedRevision)) throw new HttpError(404, "this replica does not hold that revision");
  if (!isWhole(revision)) throw new HttpError(503, "this replica is rebuilding that revision");
  if (!request.headers.accept?.includes("json"))
    throw new HttpError(406, "this replica holds that revision in format 2");
  if (route.name === "peer") return sendJson(response, 200, { format: 2, files: revision.manifest.files });
  const wanted = chunkIds.safeParse(await json(request)).data;
  if (!wanted) throw new HttpError(400, "the body must be a list of hashes");
  await sendChunks(response, 200, TAR, packTar(deliveryOf(revision, new Set(wanted))));
}

async function* deliveryOf(
  { manifest: { files }, chunks }: ChunkedRevision,
  wanted: Set<string>,
): AsyncGenerator<TarEntry> {
  const ids = [...new Set(idsOf(files))].filter((id) => wanted.has(id));
  const unpin = chunks.pin(() => ids);
  try {
    yield* chunks.entries(ids);
    yield [MANIFEST_ENTRY, Buffer.from(JSON.stringify({ format: 2, files }))];
  } finally {
    unpin();
  }
}

async function hold(id: RevisionId, { store, copies }: Parts): Promise<FetchOutcome> {
  return (await store.open(id)) ? "stored" : copies.fetch(id);
}
