import { reportOf } from "../../api/failure.ts";
import type { BundleFacts } from "../../bundle/facts.ts";
import {
  type BundleSource,
  type BundleState,
  type KnownBundleFacts,
  stateOfFailure,
  type WantedBundle,
} from "../../bundle/inspect/ports.ts";
import { interruptionOf } from "../../runtime/interrupt.ts";
import { readAhead } from "../../runtime/read-ahead.ts";
import { type BundlePuller, PULLS_AT_ONCE } from "../../unpack/bundles/puller.ts";
import { showProgress } from "../progress.ts";

/** Undefined where the server has not looked into that bundle. */
export type AskServer = (bundle: WantedBundle) => Promise<KnownBundleFacts | undefined>;

/** Takes from the server what it knows, and pulls the rest with the user's own logins. */
export function bundleSource(puller: BundlePuller, askServer?: AskServer): BundleSource {
  const known = new Map<string, KnownBundleFacts>();
  async function learn(bundle: WantedBundle): Promise<void> {
    if (known.has(bundle.key)) return;
    const pull = async (): Promise<KnownBundleFacts> => ({ facts: await (await puller.find(bundle)).facts() });
    known.set(bundle.key, (await askServer?.(bundle)) ?? (await pull().catch(asFailure)));
  }
  return {
    async prepare(bundles) {
      let done = 0;
      const progress = showProgress(process.stderr, () => `Looking into bundles: ${done} of ${bundles.length}`);
      try {
        for await (const _ of readAhead(bundles, learn, PULLS_AT_ONCE)) done++;
      } finally {
        progress.end();
      }
      return new Map([...known].map(([key, found]) => [key, stateOf(found)]));
    },
    async facts(key): Promise<BundleFacts> {
      const found = known.get(key);
      if (found && "facts" in found) return found.facts;
      throw new Error(`the bundle ${key} was not read`);
    },
  };
}

function asFailure(error: unknown): KnownBundleFacts {
  if (interruptionOf(error)) throw error;
  return { failure: reportOf(error) };
}

function stateOf(found: KnownBundleFacts): BundleState {
  return "facts" in found ? { kind: "read" } : stateOfFailure(found.failure);
}
