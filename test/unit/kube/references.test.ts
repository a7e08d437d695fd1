import { expect, test } from "vitest";
import { secretsMountedBy } from "../../../src/kube/adapters/references.ts";

test("the controller's own Secrets are those of plain and of projected volumes", () => {
  const volumes = [
    { emptyDir: {} },
    { secret: { secretName: "plain" } },
    { projected: { sources: [{ configMap: { name: "ca" } }, { secret: { name: "projected" } }] } },
  ];
  expect(secretsMountedBy({ spec: { volumes } })).toEqual(["plain", "projected"]);
});
