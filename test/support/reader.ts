// A pod that reads one catalog all the time.
import { startInPod } from "./cluster.ts";
import { waitFor } from "./wait.ts";

// Reads without a retry, over kept-alive connections and new ones, and prints a count of what it got.
const READER = `
  import { createHash } from "node:crypto";
  import { Agent, get } from "node:https";
  import { setTimeout as sleep } from "node:timers/promises";

  const seen = {};
  const read = (agent) => new Promise((resolve) => {
    get(input.url, { agent, ca: input.ca, signal: AbortSignal.timeout(5000) }, (response) => {
      const hash = createHash("sha256");
      response.on("data", (chunk) => hash.update(chunk)).on("error", (error) => resolve(error.code));
      response.on("end", () => resolve(response.statusCode === 200 ? "sha256:" + hash.digest("hex") : response.statusCode));
    }).on("error", (error) => resolve(error.code));
  });
  const end = Date.now() + 240_000;
  setInterval(() => console.log(JSON.stringify(seen)), 500).unref();
  const kept = new Agent({ keepAlive: true });
  await Promise.all([[kept, 5], [kept, 5], [kept, 5], [false, 50]].map(async ([agent, pause]) => {
    while (Date.now() < end) {
      const outcome = await read(agent);
      seen[outcome] = (seen[outcome] ?? 0) + 1;
      await sleep(pause);
    }
  }));
`;

/** Resolves once it has read the served revision. `outcomes` gives its counts from a moment after that call. */
export async function startReader({ contentURL, caBundle, revision }) {
  const { logs, remove } = await startInPod(READER, { input: { url: contentURL, ca: caBundle } });
  const reports = async () => (await logs()).trim().split("\n");
  const latest = async () => JSON.parse((await reports()).at(-1));
  await waitFor(async () => (await latest())[revision.digest] > 0, { timeout: 60_000, interval: 250 });
  async function outcomes() {
    const { length } = await reports();
    await waitFor(async () => (await reports()).length > length + 1, { interval: 250 });
    return latest();
  }
  return { outcomes, remove };
}
