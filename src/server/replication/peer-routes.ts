import type { ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { idsOf, MANIFEST_ENTRY } from "../../store/format/contents.ts";
import { chunkIds, type Delivered } from "../../store/format/manifest.ts";
import { parseName, type RevisionId } from "../../store/format/revision-id.ts";
import type { StoredRevision } from "../../store/read/stored-revision.ts";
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
 * GET gives this replica's manifest of a revision, and with `?damaged` even if its records are. A POST of hashes to
 * `chunks` below it gives those of them that are sound. A POST to the revision itself has this replica fetch a copy.
 */
export async function answerPeer(
  response: ServerResponse,
  route: PeerRoute,
  parameters: URLSearchParams,
  parts: Parts,
): Promise<void> {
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
  const { store } = parts;
  const sound = await store.open(id);
  const revision = sound ?? (route.name === "peer-chunks" || parameters.has("damaged") ? store.peek(id) : undefined);
  if (!revision) throw new HttpError(404, "this replica does not hold that revision");
  if (route.name === "peer") return sendJson(response, 200, deliveredOf(revision));
  const wanted = chunkIds.safeParse(await json(request)).data;
  if (!wanted) throw new HttpError(400, "the body must be a list of hashes");
  await sendChunks(response, 200, TAR, packTar(deliveryOf(revision, new Set(wanted))));
}

function deliveredOf(revision: StoredRevision): Delivered {
  const { format, versions, files } = revision.manifest;
  return { format, versions, files, image: revision.image()?.manifest.digest };
}

async function* deliveryOf(revision: StoredRevision, wanted: Set<string>): AsyncGenerator<TarEntry> {
  const { manifest, chunks } = revision;
  const ids = [...new Set(idsOf(manifest.files))].filter((id) => wanted.has(id) && chunks.has(id));
  const unpin = chunks.pin(() => ids);
  try {
    yield* chunks.entries(ids);
    yield [MANIFEST_ENTRY, Buffer.from(JSON.stringify(deliveredOf(revision)))];
  } finally {
    unpin();
  }
}

async function hold(id: RevisionId, { store, copies }: Parts): Promise<FetchOutcome> {
  return (await store.open(id)) ? "stored" : copies.fetch(id);
}
