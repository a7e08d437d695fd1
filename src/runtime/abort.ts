import { addAbortListener } from "node:events";

/** Stops waiting at an abort. The work itself goes on. */
export function untilAborted<T>(pending: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const listener = addAbortListener(signal, () => reject(signal.reason));
    void pending.then(resolve, reject).finally(() => listener[Symbol.dispose]());
  });
}
