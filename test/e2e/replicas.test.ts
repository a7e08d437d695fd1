import { afterAll, beforeAll, expect, test } from "vitest";
import {
  apply,
  catalog,
  dumpClusterOnFailure,
  get,
  install,
  kubectl,
  startInPod,
  waitForCondition,
  waitForRollout,
} from "../support/cluster.ts";
import { startGate } from "../support/gate.ts";
import { waitFor } from "../support/wait.ts";

const NAME = "replicated";
const PODS = ["catalog-unpacker-0", "catalog-unpacker-1"];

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

let gate, first, reader;
const reports = async () => (await reader.logs()).trim().split("\n");
const leader = async () => (await get("lease", "catalog-unpacker")).spec.holderIdentity.split("_")[0];
const holds = async (pod, digest) =>
  (await kubectl(["exec", pod, "--", "ls", "/var/lib/catalog-unpacker/revisions"])).includes(
    digest.slice("sha256:".length),
  );

/** The reader's counts from a moment after this call. */
async function outcomes() {
  const { length } = await reports();
  await waitFor(async () => (await reports()).length > length + 1, { interval: 250 });
  return JSON.parse((await reports()).at(-1));
}

beforeAll(async () => {
  gate = await startGate();
  await install("ha");
  first = await gate.push(NAME);
  await apply(catalog(NAME, { source: first.source }));
  const { status } = await waitForCondition(NAME, "Ready");
  reader = await startInPod(READER, { input: { url: status.contentURL, ca: status.caBundle } });
  await waitFor(async () => JSON.parse((await reports()).at(-1))[first.digest] > 0, { timeout: 60_000, interval: 250 });
});
afterAll(async () => {
  gate.stop();
  await reader?.remove();
  await kubectl(["delete", "catalog", NAME, "--ignore-not-found"]);
  await install();
});
dumpClusterOnFailure();

test("a published revision is on both volumes", async () => {
  for (const pod of PODS) expect(await holds(pod, first.digest)).toBe(true);
});

test("a rolling restart gives no failed read", async () => {
  const uids = async () => (await get("pods", ...PODS)).items.map(({ metadata }) => metadata.uid);
  const before = await uids();
  await kubectl(["rollout", "restart", "statefulset/catalog-unpacker"]);
  await waitForRollout();
  expect((await uids()).filter((uid) => before.includes(uid))).toEqual([]);
  expect(await outcomes()).toEqual({ [first.digest]: expect.any(Number) });
});

test("killing the leader mid-unpack gives no wrong byte and no second Job, and the update completes", async () => {
  gate.close();
  const second = await gate.push(NAME, "newer");
  await kubectl(["annotate", "catalog", NAME, "catalogd.operatorframework.io/refresh=1"]);
  await waitFor(() => gate.waiting.size > 0, { timeout: 60_000 });
  const { attempt } = (await get("catalog", NAME)).status;
  const job = await get("job", attempt.job);

  const doomed = await leader();
  await kubectl(["delete", "pod", doomed, "--grace-period=0", "--force"]);
  gate.open();
  await waitFor(async () => (await get("catalog", NAME)).status.revision.digest === second.digest, {
    timeout: 120_000,
    interval: 250,
  });
  expect((await get("jobs")).items.map(({ metadata }) => metadata.uid)).toEqual([job.metadata.uid]);
  expect(gate.waiting.size).toBe(1);

  await waitFor(() => holds(doomed, second.digest), { timeout: 60_000, interval: 250 });
  const bodies = Object.keys(await outcomes()).filter((outcome) => outcome.startsWith("sha256:"));
  expect(new Set(bodies)).toEqual(new Set([first.digest, second.digest]));
});

test("a replica that loses its volume gets the content from the other, with no Job", async () => {
  const { revision, attempt } = (await get("catalog", NAME)).status;
  gate.close();
  await kubectl(["exec", await leader(), "--", "sh", "-c", "rm -r /var/lib/catalog-unpacker/revisions/*"]);
  await waitFor(async () => holds(await leader(), revision.digest), { timeout: 60_000, interval: 250 });
  expect((await waitForCondition(NAME, "Ready")).status.attempt).toEqual(attempt);
  expect(gate.waiting.size).toBe(0);
});
