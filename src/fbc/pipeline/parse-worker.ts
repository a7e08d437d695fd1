import workerpool from "workerpool";
import { type Batch, type ReadOptions, readBatch } from "./batch.ts";

/** Each batch's buffer carries the next one's records back, so the same few go round. */
let spare: Buffer | undefined;

workerpool.worker({
  read(batch: Batch, options: ReadOptions) {
    const result = readBatch(batch, options, spare);
    spare = Buffer.from(batch.bytes.buffer);
    return new workerpool.Transfer(result, [result.records.buffer]);
  },
});
