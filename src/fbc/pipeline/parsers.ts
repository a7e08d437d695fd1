import { fileURLToPath } from "node:url";
import type { Pool } from "workerpool";
import { codeOf, Failure, messageOf } from "../../api/failure.ts";
import { forgetHeapSizes } from "../../runtime/garbage.ts";
import { type Batch, type BatchResult, type ReadOptions, readBatch } from "./batch.ts";
import { usableCpus } from "./cpus.ts";

/** Less than this is parsed sooner than a thread starts. */
const BYTES_WORTH_THREADS = 2 * 2 ** 20;
/** More wait for the one thread that feeds them, and each costs memory. */
const MAX_THREADS = 2;
/** A quarter of V8's default. Twice this saves a tenth of the time, but takes a huge catalog close to 300 MiB. */
const YOUNG_GENERATION_MB = 12;

/** One to work on, and one for which a thread need not wait. */
const BATCHES_PER_THREAD = 2;

export interface Threads {
  /** The built parse-worker.cjs. Without it, all is parsed on this thread. */
  worker?: URL;
}

/** Parses batches on a worker thread for each spare core, or on this thread until those are worth it. */
export class Parsers {
  /** How many batches the threads take at once. */
  readonly capacity: number;
  readonly #threadCount: number;
  readonly #options: ReadOptions;
  readonly #worker: URL | undefined;
  #pool: Promise<Pool> | undefined;
  #bytes = 0;
  #spare: Buffer | undefined;
  #stopped = false;

  constructor(options: ReadOptions, { worker }: Threads) {
    this.#options = options;
    this.#threadCount = Math.min(usableCpus() - 1, MAX_THREADS);
    this.#worker = this.#threadCount > 0 ? worker : undefined;
    this.capacity = BATCHES_PER_THREAD * this.#threadCount;
  }

  /** The batch's buffer is given away. */
  async read(batch: Batch): Promise<BatchResult> {
    this.#bytes += batch.bytes.length;
    if (this.#worker && !this.#stopped && this.#bytes > BYTES_WORTH_THREADS) this.#pool ??= this.#start(this.#worker);
    const pool = await this.#pool;
    if (this.#stopped) throw new Error("the parsers have been stopped");
    // This thread does not help: it would compile the parsers once more, and keep the others waiting for input.
    if (pool) return pool.exec("read", [batch, this.#options], { transfer: [batch.bytes.buffer] }).catch(explain);
    const result = readBatch(batch, this.#options, this.#spare);
    this.#spare = Buffer.from(batch.bytes.buffer);
    return result;
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await (await this.#pool)?.terminate(true);
  }

  async #start(worker: URL): Promise<Pool> {
    const { default: workerpool } = await import("workerpool");
    forgetHeapSizes();
    return workerpool.pool(fileURLToPath(worker), {
      workerType: "thread",
      minWorkers: this.#threadCount,
      maxWorkers: this.#threadCount,
      workerThreadOpts: { resourceLimits: { maxYoungGenerationSizeMb: YOUNG_GENERATION_MB } },
    });
  }
}

function explain(error: unknown): never {
  if (codeOf(error) !== "ERR_WORKER_OUT_OF_MEMORY" && !messageOf(error).includes("out of memory")) throw error;
  const message = "a record needs more memory to parse than there is; raise the memory limit or split the record";
  throw new Failure("OutOfMemory", message, { retry: "onChange", cause: error });
}
