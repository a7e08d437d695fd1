import { createHash } from "node:crypto";
import { Failure } from "../api/failure.ts";
import { RETRIES } from "../http/retry.ts";
import { backoffMs, pause } from "../runtime/backoff.ts";
import type { Reply } from "../http/transport.ts";

/** Passes bytes on, and fails at their end, or as soon as there are too many, unless they are the expected ones. */
export async function* verified(
  bytes: AsyncIterable<Buffer>,
  expected: { digest: string; size?: number },
  host: string,
): AsyncGenerator<Buffer> {
  const [algorithm = "", hex] = expected.digest.split(":");
  const mismatch = (): Failure =>
    new Failure(
      "DigestMismatch",
      `what ${host} sent for ${expected.digest} does not have that digest and size; push the image again, or check any cache before the registry`,
      { retry: "withBackoff" },
    );
  const hash = createHash(algorithm);
  let size = 0;
  for await (const chunk of bytes) {
    size += chunk.length;
    if (size > (expected.size ?? size)) throw mismatch();
    hash.update(chunk);
    yield chunk;
  }
  if (hash.digest("hex") !== hex || size !== (expected.size ?? size)) throw mismatch();
}

export interface Download {
  first: Reply;
  size: number;
  /** Asks for the rest, from an offset. */
  reopen: (offset: number) => Promise<Reply>;
  signal: AbortSignal;
}

/** The bytes of a download that is taken up again where it broke, for as long as the tries bring new bytes. */
export async function* resuming({ first, size, reopen, signal }: Download): AsyncGenerator<Buffer> {
  let received = 0;
  let fruitless = 0;
  for (let opened: Reply | undefined = first; ; opened = undefined) {
    const before = received;
    try {
      const reply = opened ?? (await reopen(received));
      for await (const chunk of skip(reply.body, received - startOf(reply))) {
        received += chunk.length;
        yield chunk;
      }
      // A body with no declared length can end early with no error.
      if (received >= size || received === before) return;
      fruitless = 0;
    } catch (error) {
      if (!(error instanceof Failure) || error.reason !== "SourceUnavailable") throw error;
      if (received >= size) return;
      fruitless = received > before ? 0 : fruitless + 1;
      if (fruitless > RETRIES.most) throw error;
      if (fruitless > 0) await pause(backoffMs(fruitless, RETRIES), signal);
    }
  }
}

/** A server may ignore Range, and send everything again. */
function startOf(reply: Reply): number {
  return reply.status === 206 ? Number(/^bytes (\d+)-/.exec(reply.header("content-range") ?? "")?.[1] ?? 0) : 0;
}

async function* skip(bytes: AsyncIterable<Buffer>, count: number): AsyncGenerator<Buffer> {
  let left = count;
  for await (const chunk of bytes) {
    if (left < chunk.length) yield left > 0 ? chunk.subarray(left) : chunk;
    left -= chunk.length;
  }
}
