import { expect, test } from "vitest";
import { publish } from "../../../src/controller/decide/publish.ts";

const earlier = { digest: "sha256:earlier", publishedAt: "2026-01-01T12:00:00.000Z" };

test.each([
  ["a later clock", { revision: earlier }, "2026-01-01T12:00:05.000Z", "2026-01-01T12:00:05.000Z"],
  ["a clock that is behind", { revision: earlier }, "2026-01-01T11:59:00.000Z", "2026-01-01T12:00:00.001Z"],
  ["that clock after a loss", { history: [earlier] }, "2026-01-01T11:59:00.000Z", "2026-01-01T12:00:00.001Z"],
])("a revision is published later than the one before, under %s", (_, status, now, publishedAt) => {
  const { revision } = publish(status, { digest: "sha256:next" }, undefined, Date.parse(now));
  expect(revision.publishedAt).toBe(publishedAt);
});
