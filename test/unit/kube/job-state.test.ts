import { expect, test } from "vitest";
import { troubleOf } from "../../../src/kube/jobs/state.ts";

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
