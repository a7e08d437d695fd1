import type { Logger } from "pino";
import type { MirrorState } from "../ports/installation.ts";
import { stableJson } from "../runtime/stable-json.ts";

/** A person's edit is undone at once. So many in a row are a program's. */
const REPEATS = 5;
/** A write that has stood this long was not fought. */
const STANDS_MS = 60_000;
const PAUSE_MINUTES = 5;

interface Options {
  now: () => number;
  onChange: (name: string) => void;
  log: Logger;
}

export interface Attempt {
  /** Equal for two writes that want the same. */
  intent: unknown;
  /** Gives whether it took effect. */
  send(): Promise<boolean>;
}

/** Notices when another program undoes our writes for a Catalog, and then writes only now and again. */
export class Contests {
  readonly #options: Options;
  readonly #last = new Map<string, { intent: string; repeats: number; at: number }>();

  constructor(options: Options) {
    this.#options = options;
  }

  has(name: string): boolean {
    return (this.#last.get(name)?.repeats ?? 0) >= REPEATS;
  }

  /** Takes the write that is due, if any. Gives how soon to come again. */
  async run(name: string, attempt: Attempt | undefined): Promise<number | undefined> {
    const { now, onChange, log } = this.#options;
    const wasContested = this.has(name);
    const last = this.#last.get(name);
    const age = now() - (last?.at ?? 0);
    if (!attempt) {
      if (age < STANDS_MS) return STANDS_MS - age;
      this.#last.delete(name);
    } else {
      const intent = stableJson(attempt.intent);
      const repeats = last?.intent === intent ? last.repeats : 0;
      if (repeats >= REPEATS && age < PAUSE_MINUTES * 60_000) return PAUSE_MINUTES * 60_000 - age;
      if (await attempt.send()) this.#last.set(name, { intent, repeats: repeats + 1, at: now() });
    }
    if (this.has(name) && !wasContested)
      log.warn({ catalog: name }, "another program keeps undoing our writes for OLM");
    if (this.has(name) !== wasContested) onChange(name);
    return undefined;
  }
}

export function contested(subject: string, fix: string): MirrorState {
  const message = `another program keeps rewriting ${subject}, so OLM may get content that nobody has reviewed; it is now put right only every ${PAUSE_MINUTES} minutes; ${fix}`;
  return { holds: false, reason: "Contested", message };
}
