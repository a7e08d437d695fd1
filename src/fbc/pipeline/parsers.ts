import { fileURLToPath } from "node:url";
import type { Pool } from "workerpool";
import { codeOf, Failure, messageOf } from "../../api/failure.ts";
import { type Batch, type BatchResult, type ReadOptions, readBatch } from "./batch.ts";
import { usableCpus } from "./cpus.ts";

/** Less than this is parsed sooner than a thread starts. */
const BYTES_WORTH_THREADS = 2 * 2 ** 20;
/** More wait for the one thread that feeds them, and each costs memory. */
const MAX_THREADS = 3;
/** A quarter of V8's default. Twice this saves a tenth of the time, but takes a huge catalog close to 300 MiB. */
const YOUNG_GENERATION_MB = 12;

/** Reads batches: on this thread while the input is small, and then on worker threads. */
export class Parsers {
  readonly threadCount = Math.min(usableCpus(), MAX_THREADS);
  readonly #options: ReadOptions;
  readonly #worker: URL | undefined;
  #pool: Promise<Pool> | undefined;
  #bytes = 0;
  #stopped = false;

  constructor(options: ReadOptions, worker: URL | undefined) {
    this.#options = options;
    this.#worker = worker;
  }

  /** The batch's buffer is given away. */
  async read(batch: Batch): Promise<BatchResult> {
    this.#bytes += batch.bytes.length;
    const wantsThreads = !this.#stopped && this.threadCount > 1 && this.#bytes > BYTES_WORTH_THREADS;
    if (this.#worker && wantsThreads) this.#pool ??= this.#start(this.#worker);
    const pool = await this.#pool;
    if (this.#stopped) throw new Error("the parsers have been stopped");
    if (!pool) return readBatch(batch, this.#options);
    return pool.exec("read", [batch, this.#options], { transfer: [batch.bytes.buffer] }).catch(explain);
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await (await this.#pool)?.terminate(true);
  }

  async #start(worker: URL): Promise<Pool> {
    const { default: workerpool } = await import("workerpool");
    return workerpool.pool(fileURLToPath(worker), {
      workerType: "thread",
      minWorkers: this.threadCount,
      maxWorkers: this.threadCount,
      workerThreadOpts: { resourceLimits: { maxYoungGenerationSizeMb: YOUNG_GENERATION_MB } },
    });
  }
}

function explain(error: unknown): never {
  if (codeOf(error) !== "ERR_WORKER_OUT_OF_MEMORY" && !messageOf(error).includes("out of memory")) throw error;
  const message = "a record needs more memory to parse than there is; raise the memory limit or split the record";
  throw new Failure("OutOfMemory", message, { retry: "onChange", cause: error });
}
