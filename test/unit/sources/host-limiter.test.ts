import { setImmediate as settled } from "node:timers/promises";
import { expect, it } from "vitest";
import { HostLimiter } from "../../../src/unpack/sources/host-limiter.ts";

function queue(limits) {
  const limiter = new HostLimiter(limits);
  const running = new Map();
  const ask = (name, signal = new AbortController().signal) =>
    limiter.take(name[0], signal, () => new Promise((resolve, reject) => running.set(name, { resolve, reject })));
  const started = () => settled().then(() => [...running.keys()]);
  return { ask, running, started };
}

it("bounds the work in all, and lets another host pass one that is full", async () => {
  const { ask, running, started } = queue({ total: 3, perHost: 2 });
  const [a1, , , b1] = ["a1", "a2", "a3", "b1", "b2"].map((name) => ask(name));
  expect(await started()).toEqual(["a1", "a2", "b1"]);

  running.get("b1").resolve("done");
  expect(await b1).toBe("done");
  expect(await started()).toEqual(["a1", "a2", "b1", "b2"]);

  running.get("a1").reject(new Error("failed"));
  await expect(a1).rejects.toThrow("failed");
  expect(await started()).toContain("a3");
});

it("drops a caller that is aborted while it waits", async () => {
  const { ask, running, started } = queue({ total: 1, perHost: 1 });
  const abort = new AbortController();
  const [, a2] = [ask("a1"), ask("a2", abort.signal), ask("a3")];
  abort.abort(new Error("no longer wanted"));
  await expect(a2).rejects.toThrow("no longer wanted");
  running.get("a1").resolve();
  expect(await started()).toEqual(["a1", "a3"]);
});
