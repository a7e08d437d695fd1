import { pino } from "pino";
import { expect, test } from "vitest";
import { Contests } from "../../../src/olm/contests.ts";

function scene() {
  const state = { now: 1e9, sent: 0, changes: 0 };
  const contests = new Contests({
    now: () => state.now,
    onChange: () => state.changes++,
    log: pino({ enabled: false }),
  });
  const write = async (intent, times, isWritten = true) => {
    let delay;
    for (let n = 0; n < times; n++)
      delay = await contests.run("a", { intent: intent(n), send: async () => (state.sent++, isWritten) });
    return delay;
  };
  return { state, contests, write };
}

test("the same write is made five times, then once after each pause, and the contest ends when one stands", async () => {
  const { state, contests, write } = scene();
  const pause = await write(() => "same", 50);
  expect([state.sent, contests.has("a"), state.changes]).toEqual([5, true, 1]);
  state.now += pause;
  await write(() => "same", 50);
  expect([state.sent, contests.has("a")]).toEqual([6, true]);
  state.now += await contests.run("a", undefined);
  await contests.run("a", undefined);
  expect([contests.has("a"), state.changes]).toEqual([false, 2]);
});

test.each([
  ["writes that differ", (n) => n, true],
  ["conflicts", () => "same", false],
])("%s are no contest", async (_, intent, isWritten) => {
  const { state, contests, write } = scene();
  await write(intent, 50, isWritten);
  expect([state.sent, contests.has("a")]).toEqual([50, false]);
});
