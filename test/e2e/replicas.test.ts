import { once } from "node:events";
import { connect } from "node:net";
import { afterAll, beforeAll, expect, test } from "vitest";
import {
  apply,
  catalog,
  dumpClusterOnFailure,
  get,
  install,
  kubectl,
  waitForCondition,
  waitForRollout,
} from "../support/cluster.ts";
import { startGate } from "../support/gate.ts";
import { startReader } from "../support/reader.ts";
import { waitFor } from "../support/wait.ts";

const NAME = "replicated";
const PODS = ["catalog-unpacker-0", "catalog-unpacker-1"];

let gate, first, reader;
const leader = async () => (await get("lease", "catalog-unpacker")).spec.holderIdentity.split("_")[0];
const holds = async (pod, digest) =>
  (await kubectl(["exec", pod, "--", "ls", "/var/lib/catalog-unpacker/manifests"])).includes(
    digest.slice("sha256:".length),
  );

async function isListening(address) {
  const socket = connect(8443, address);
  const connected = once(socket, "connect", { signal: AbortSignal.timeout(3000) });
  return connected
    .then(() => true)
    .catch(() => false)
    .finally(() => socket.destroy());
}

beforeAll(async () => {
  gate = await startGate();
  await install("ha");
  first = await gate.push(NAME);
  await apply(catalog(NAME, { source: first.source }));
  const { status } = await waitForCondition(NAME, "Ready");
  reader = await startReader(status);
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
  expect(await reader.outcomes()).toEqual({ [first.digest]: expect.any(Number) });
});

test("killing the leader mid-unpack gives no wrong byte and no second Job, and the update completes", async () => {
  gate.close();
  const second = await gate.push(NAME, "newer");
  await kubectl(["annotate", "catalog", NAME, "catalogd.operatorframework.io/refresh=1"]);
  await waitFor(() => gate.waiting.size > 0, { timeout: 60_000 });
  const { attempt } = (await get("catalog", NAME)).status;
  const job = await get("job", attempt.job);

  const doomed = await leader();
  const { podIP } = (await get("pod", doomed)).status;
  await kubectl(["delete", "pod", doomed, "--grace-period=0", "--force"]);
  // Its process outlives the pod for a moment, and an upload that it took then would rightly be made again.
  await waitFor(async () => !(await isListening(podIP)));
  gate.open();
  await waitFor(async () => (await get("catalog", NAME)).status.revision.digest === second.digest, {
    timeout: 120_000,
    interval: 250,
  });
  expect((await get("jobs")).items.map(({ metadata }) => metadata.uid)).toEqual([job.metadata.uid]);
  expect(gate.waiting.size).toBe(1);

  await waitFor(() => holds(doomed, second.digest), { timeout: 60_000, interval: 250 });
  const bodies = Object.keys(await reader.outcomes()).filter((outcome) => outcome.startsWith("sha256:"));
  expect(new Set(bodies)).toEqual(new Set([first.digest, second.digest]));
});

test("a replica that loses its volume gets the content from the other, with no Job", async () => {
  const { revision, attempt } = (await get("catalog", NAME)).status;
  gate.close();
  await kubectl([
    "exec",
    await leader(),
    "--",
    "sh",
    "-c",
    "rm -r /var/lib/catalog-unpacker/packs/* /var/lib/catalog-unpacker/manifests/*",
  ]);
  await waitFor(async () => holds(await leader(), revision.digest), { timeout: 60_000, interval: 250 });
  expect((await waitForCondition(NAME, "Ready")).status.attempt).toEqual(attempt);
  expect(gate.waiting.size).toBe(0);
});
