import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

/** Calls `check` until it gives a truthy value without throwing, and returns that value. */
export async function waitFor(check, { timeout = 30_000, interval = 50 } = {}) {
  const timedOut = new Error();
  const deadline = Date.now() + timeout;
  for (;;) {
    let last;
    try {
      const value = await check();
      if (value) return value;
      last = `it gave ${String(value)}`;
    } catch (error) {
      timedOut.cause = error;
      last = `it threw: ${error?.message ?? error}`;
    }
    if (Date.now() >= deadline) {
      // Made before the first await, so that its stack names the caller.
      timedOut.message = `Waited ${timeout} ms for ${String(check).slice(0, 300)}\nLast, ${last}`;
      throw timedOut;
    }
    await sleep(interval);
  }
}

/**
 * A loopback port that is free now. It lies below the kernel's ephemeral range, so no outgoing connection takes it
 * before the caller binds it, or while the caller's server restarts.
 */
export async function freePort() {
  for (;;) {
    const port = 10_000 + Math.floor(Math.random() * 22_000);
    const server = createServer().listen(port, "127.0.0.1");
    try {
      await once(server, "listening");
      await once(server.close(), "close");
      return port;
    } catch (error) {
      if (error.code !== "EADDRINUSE") throw error;
    }
  }
}
