import { expect, test } from "vitest";
import { ApiError } from "../../../src/kube/client/errors.ts";
import { failureOfCreate, troubleOf } from "../../../src/kube/jobs/state.ts";

function failureOf(terminated) {
  const pod = { status: { phase: "Failed", containerStatuses: [{ name: "unpack", state: { terminated } }] } };
  return troubleOf({ metadata: { name: "c-0123456789ab" } }, [pod], []).failure;
}

test.each([
  ['exec: "node": executable file not found in $PATH', "JobFailed", 'cannot start: exec: "node": executable file'],
  ["container init was OOM-killed (memory limit too low?)", "OutOfMemory", "raise resources.limits.memory"],
])("a container that never starts, and so has no log, is explained from: %s", (message, reason, words) => {
  expect(failureOf({ reason: "StartError", exitCode: 128, message })).toMatchObject({
    reason,
    message: expect.stringContaining(words),
  });
});

test("an evicted pod is replaced in silence twice, and the third eviction is named without its amounts", () => {
  const message = "The node was low on resource: ephemeral-storage. Threshold quantity: 10Gi, available: 9437184Ki. ";
  const conditions = [{ type: "DisruptionTarget", status: "True" }];
  const evicted = { status: { phase: "Failed", reason: "Evicted", message, conditions } };
  const after = (...pods) => troubleOf({}, [...pods, { status: { phase: "Running" } }], []).failure;
  expect(after(evicted, evicted)).toBeUndefined();
  expect(after(evicted, evicted, evicted)).toMatchObject({
    retry: "withBackoff",
    message: expect.stringContaining("low on resource: ephemeral-storage; make room"),
  });
});

test.each([
  [409, { reason: "Conflict" }, "ApiUnavailable", undefined],
  [429, { retryAfterMs: 5000 }, "ApiUnavailable", "1970-01-01T00:00:05.000Z"],
  [500, {}, "ApiUnavailable", undefined],
  [403, {}, "JobRefused", undefined],
])("a %i for a new Job is retried, and only a real refusal is called one", (status, details, reason, notBefore) => {
  expect(failureOfCreate(new ApiError(status, "no", details), "job", 0)).toMatchObject({
    reason,
    notBefore,
    retry: "withBackoff",
  });
});

test("a Job whose node has died fails soon after its pod should have gone", () => {
  const pod = { metadata: { deletionTimestamp: new Date(0) }, spec: { nodeName: "n1" }, status: { phase: "Running" } };
  expect(troubleOf({}, [pod], [])).toMatchObject({
    failure: { message: expect.stringContaining("node n1") },
    patientUntil: 30_000,
  });
});

test("a pod for which an autoscaler adds a node is waited for", () => {
  const pod = { metadata: { uid: "p" }, status: { conditions: [{ type: "PodScheduled", reason: "Unschedulable" }] } };
  const event = { involvedObject: { uid: "p" }, reason: "TriggeredScaleUp" };
  expect([[], [event]].map((events) => troubleOf({}, [pod], events).patientUntil)).toEqual([20_000, 900_000]);
});
