import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { WorkQueue } from "../../../src/runtime/work-queue.ts";

beforeEach(() => vi.useFakeTimers({ now: 0 }));
afterEach(() => vi.useRealTimers());

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const failing = (fields) => () => Promise.reject(Object.assign(new Error("no"), fields));

/** Gives the times at which work began, when the key is added at `adds` and the queue stops at `end`. */
async function startsOf(work, adds, end) {
  const [starts, stop] = [[], new AbortController()];
  const queue = new WorkQueue({ work: () => (starts.push(Date.now()), work()), onError() {}, signal: stop.signal });
  for (const time of adds) setTimeout(() => queue.add("key"), time);
  setTimeout(() => stop.abort(), end);
  await vi.advanceTimersByTimeAsync(10 * end);
  return starts;
}

test.each([
  ["additions during the work make one more round, after it", () => sleep(100), [1, 2, 3], [1, 101]],
  ["a key comes again after the delay that it asks for, until the queue stops", async () => 400, [1], [1, 401, 801]],
  ["an addition takes the place of that delay", async () => 600, [1, 500], [1, 500]],
  ["a delay beyond a timer's range does not fire at once", async () => 2 ** 40, [1], [1]],
])("%s", async (_, work, adds, starts) => {
  expect(await startsOf(work, adds, 1000)).toEqual(starts);
});

test("errors are retried with growing delays", async () => {
  const starts = await startsOf(failing(), [1], 20_000);
  const gaps = starts.slice(1).map((time, i) => time - starts[i]);
  expect([gaps.length > 3, gaps]).toEqual([true, gaps.toSorted((a, b) => a - b)]);
});
