import { parentPort, workerData } from "node:worker_threads";
import { type Batch, type ReadOptions, readBatch } from "./batch.ts";

const options: ReadOptions = workerData;
/** Each batch's buffer carries the next one's records back, so the same few go round. */
let spare: Buffer | undefined;

parentPort?.on("message", (batch: Batch) => {
  const result = readBatch(batch, options, spare);
  spare = Buffer.from(batch.bytes.buffer);
  parentPort?.postMessage(result, [result.records.buffer as ArrayBuffer]);
});
