import { Worker } from "node:worker_threads";
import { codeOf, Failure } from "../../api/failure.ts";
import { type Batch, type BatchResult, type ReadOptions, readBatch } from "./batch.ts";
import { usableCpus } from "./cpus.ts";

/** Less than this is parsed sooner than a thread starts. */
const BYTES_WORTH_THREADS = 2 * 2 ** 20;
/** More wait for the one thread that feeds them, and each costs memory. */
const MAX_THREADS = 3;
/** A quarter of V8's default. Twice this saves a tenth of the time, but takes a huge catalog close to 300 MiB. */
const YOUNG_GENERATION_MB = 12;

// Node 20 cannot start a thread from TypeScript, so the sources use the built worker too.
const WORKER_FILE = import.meta.url.endsWith(".ts") ? "../../../dist/parse-worker.js" : "./parse-worker.js";

/** Reads batches: on this thread while the input is small, and then on worker threads. */
export class Parsers {
  readonly threadCount = Math.min(usableCpus(), MAX_THREADS);
  readonly #options: ReadOptions;
  #threads: Thread[] = [];
  #bytes = 0;
  #stopped = false;

  constructor(options: ReadOptions) {
    this.#options = options;
  }

  /** The batch's buffer is given away. */
  async read(batch: Batch): Promise<BatchResult> {
    if (this.#stopped) throw new Error("the parsers have been stopped");
    this.#bytes += batch.bytes.length;
    if (this.#threads.length === 0 && this.threadCount > 1 && this.#bytes > BYTES_WORTH_THREADS) {
      this.#threads = Array.from({ length: this.threadCount }, () => new Thread(this.#options));
    }
    const [idlest] = this.#threads.toSorted((a, b) => a.waiting.length - b.waiting.length);
    return idlest ? idlest.read(batch) : readBatch(batch, this.#options);
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await Promise.all(this.#threads.map((thread) => thread.stop()));
  }
}

class Thread {
  readonly waiting: { resolve(result: BatchResult): void; reject(error: Error): void }[] = [];
  readonly #worker: Worker;
  #failure: Error | undefined;

  constructor(options: ReadOptions) {
    this.#worker = new Worker(new URL(WORKER_FILE, import.meta.url), {
      workerData: options,
      resourceLimits: { maxYoungGenerationSizeMb: YOUNG_GENERATION_MB },
    })
      .on("message", (result: BatchResult) => this.waiting.shift()?.resolve(result))
      .on("error", (error) => this.#fail(explain(error)))
      .on("exit", () => this.#fail(new Error("a parser thread stopped")));
  }

  read(batch: Batch): Promise<BatchResult> {
    return new Promise((resolve, reject) => {
      if (this.#failure) throw this.#failure;
      this.#worker.postMessage(batch, [batch.bytes.buffer as ArrayBuffer]);
      this.waiting.push({ resolve, reject });
    });
  }

  async stop(): Promise<void> {
    await this.#worker.terminate();
  }

  #fail(error: Error): void {
    this.#failure ??= error;
    for (const caller of this.waiting.splice(0)) caller.reject(this.#failure);
  }
}

function explain(error: Error): Error {
  if (codeOf(error) !== "ERR_WORKER_OUT_OF_MEMORY") return error;
  const message = "a record needs more memory to parse than there is; raise the memory limit or split the record";
  return new Failure("OutOfMemory", message, { retry: "onChange", cause: error });
}
