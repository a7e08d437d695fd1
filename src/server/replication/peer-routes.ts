import type { ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import type { RevisionId } from "../../store/archive.ts";
import { parseName } from "../../store/layout.ts";
import { archiveOf } from "../../store/send.ts";
import type { Store } from "../../store/store.ts";
import type { Guard } from "../http/authorization.ts";
import type { Copies, FetchOutcome } from "./copies.ts";
import { Refusal } from "../http/refusal.ts";
import { sendChunks, sendJson } from "../http/respond.ts";

interface Parts {
  store: Store;
  copies: Copies;
  guard: Guard;
  peerTimeoutMs: number;
}

const STATUS_BY_OUTCOME = { stored: 200, fetching: 202, unavailable: 502, diskFull: 507 };

/** GET gives this replica's own copy. POST has it fetch one. */
export async function answerPeer(response: ServerResponse, name: string, parts: Parts): Promise<void> {
  await parts.guard.requireReplica(response.req);
  const id = parseName(name);
  if (!id) throw new Refusal(400, "the path does not name a revision");
  if (response.req.method === "POST") {
    // A long download must not look like silence, so the caller is told to ask again.
    const outcome = await Promise.race([
      hold(id, parts),
      sleep(parts.peerTimeoutMs / 4, "fetching" as const, { ref: false }),
    ]);
    sendJson(response, STATUS_BY_OUTCOME[outcome], { outcome });
    return;
  }
  const revision = await parts.store.open(id);
  if (!revision) throw new Refusal(404, "this replica does not hold that revision");
  await sendChunks(
    response,
    200,
    { "content-type": "application/x-tar", "cache-control": "no-store" },
    archiveOf(revision),
  );
}

async function hold(id: RevisionId, { store, copies }: Parts): Promise<FetchOutcome> {
  return (await store.open(id)) ? "stored" : copies.fetch(id);
}
