import { crc32 } from "node:zlib";

const SAMPLE_BYTES = 1024;

/** Whether to cut after an item. Its content alone decides, so an edit moves no cut but those beside it. */
export function isBoundary(item: Buffer, meanBytes: number): boolean {
  return crc32(item.subarray(0, SAMPLE_BYTES)) / 2 ** 32 < item.length / meanBytes;
}
