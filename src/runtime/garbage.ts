import { setFlagsFromString } from "node:v8";

/** About what a large catalog takes. */
const AFFORDABLE_BYTES = 224 * 2 ** 20;
const CHECK_INTERVAL_MS = 100;

/**
 * For the Node of a Job. Under a container's memory limit V8 would collect its young objects after every megabyte and
 * the whole heap every few, which adds a fifth to an unpack. Its helper threads only take the cores from zlib.
 */
export const JOB_NODE_FLAGS = [
  "--min-semi-space-size=8",
  "--max-semi-space-size=8",
  "--initial-old-space-size=64",
  "--single-threaded-gc",
];

/** Call it before starting a thread, whose `resourceLimits` those sizes would override. This thread keeps them. */
export function forgetHeapSizes(): void {
  setFlagsFromString("--min-semi-space-size=0 --max-semi-space-size=0 --initial-old-space-size=0");
}

/** For a server. It keeps little, yet one busy moment would otherwise double its size for good. */
export function collectGarbageEarly(): void {
  setFlagsFromString("--optimize-for-size");
  // Where V8 has its lighter compiler, the heavy one costs 4 MiB and makes only short answers faster, by a twentieth.
  if (Reflect.get(process.config.variables, "v8_enable_maglev")) setFlagsFromString("--no-turbofan");
}

/**
 * For a process that unpacks, and that nobody waits on for answers. Node 24 otherwise starts marking the whole heap for
 * every few megabytes of buffers that pass through, which takes a fifth of the time. The price is garbage that grows
 * with the input, so it collects eagerly once the process is large.
 */
export function collectGarbageRarely(): void {
  setFlagsFromString("--no-incremental-marking");
  const timer = setInterval(() => {
    if (process.memoryUsage.rss() < AFFORDABLE_BYTES) return;
    setFlagsFromString("--incremental-marking --optimize-for-size");
    clearInterval(timer);
  }, CHECK_INTERVAL_MS).unref();
}
