import type { ServerResponse } from "node:http";
import { isDamage } from "../../store/disk/files.ts";
import { Rebuilding } from "../../store/read/stored-revision.ts";
import type { Store } from "../../store/store.ts";
import { HttpError } from "../http/http-error.ts";

/** An answer reads two revisions at most, and each may be found damaged and then need rebuilding. */
const MAX_RETRIES = 4;

/** Answers again after damage, as long as nothing has been sent. Opening a revision anew mends it, or finds another copy. */
export async function repairing(response: ServerResponse, store: Store, answer: () => Promise<void>): Promise<void> {
  for (let retries = 0; ; retries++) {
    try {
      return await answer();
    } catch (error) {
      if (response.headersSent || retries === MAX_RETRIES) throw error;
      if (!(error instanceof Rebuilding) && !isDamage(error)) throw error;
      if (error instanceof Rebuilding && !(await store.rebuild(error.id))) throw new HttpError(503, error.message);
    }
  }
}
