import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { checkoutOf, commitOf, pushCommit, RELEASED } from "../../scripts/cluster/earlier.js";
import { writeKustomization } from "../../scripts/cluster/kustomization.js";
import { temporaryDirectory } from "../support/catalogs.ts";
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

const NAMES = ["held", "pinned", "busy"];
const statusOf = async (name) => (await get("catalog", name)).status;
const kept = ({ revision, proposed, history = [] }) =>
  [revision, proposed, ...history].map((it) => it && [it.digest, it.publishedAt, it.reason]);

describe.runIf(commitOf(RELEASED))("from the last release", () => {
  dumpClusterOnFailure();
  afterAll(async () => {
    await kubectl(["delete", "catalog", ...NAMES, "--ignore-not-found"]);
    await install();
  });

  test("an upgrade keeps a history, a pin and a held revision, fails no read, and finishes an unpack", async () => {
    const gate = await startGate();
    onTestFinished(() => gate.stop());
    await install("ha", { images: [pushCommit(RELEASED)] }, checkoutOf(RELEASED));
    async function publish(name, packageName, spec) {
      const { source, digest } = await gate.push(`${name}-${packageName}`, packageName);
      await apply(catalog(name, { source, ...spec }));
      await waitForCondition(name, "Unpacked");
      return digest;
    }
    const [first] = await Promise.all([publish("pinned", "one"), publish("held", "one")]);
    await Promise.all([publish("pinned", "two"), publish("held", "two")]);
    await Promise.all([
      publish("pinned", "two", { publish: { pinnedDigest: first } }),
      publish("held", "three", { publish: { policy: "Manual" } }),
    ]);
    const before = await Promise.all(["held", "pinned"].map(statusOf));
    expect(before.map(({ proposed, history }) => [proposed.reason, history.length])).toEqual([
      ["AwaitingApproval", 1],
      ["Pinned", 1],
    ]);
    const reader = await startReader(before[0]);
    onTestFinished(reader.remove);

    gate.close();
    const busy = await gate.push("busy");
    await apply(catalog("busy", { source: busy.source }));
    await waitFor(() => gate.waiting.size > 0, { timeout: 60_000 });

    const directory = temporaryDirectory();
    writeKustomization(directory, "deploy/overlays/ha");
    await kubectl(["apply", "-k", directory]);
    await waitForRollout();
    expect(await reader.outcomes()).toEqual({ [before[0].revision.digest]: expect.any(Number) });
    gate.open();
    expect((await waitForCondition("busy", "Ready")).status.revision.digest).toBe(busy.digest);

    for (const [index, name] of ["held", "pinned"].entries()) {
      const after = await waitFor(async () => {
        const status = await statusOf(name);
        return [status.revision, status.proposed, ...status.history].every(({ image }) => image) && status;
      });
      expect([kept(after), after.attempt.job]).toEqual([kept(before[index]), before[index].attempt.job]);
    }
  });
});
