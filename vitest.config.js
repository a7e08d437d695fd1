import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const project = (name, options) => ({ test: { name, include: [`test/${name}/**/*.test.ts`], ...options } });

export default defineConfig({
  test: {
    globalSetup: "test/support/global-setup.ts",
    // Most tests start processes of their own, so a worker for each core would starve them.
    maxWorkers: Math.max(2, Math.floor(availableParallelism() / 2)),
    projects: [
      project("unit", { testTimeout: 60_000, hookTimeout: 60_000 }),
      project("integration", { testTimeout: 120_000, hookTimeout: 120_000 }),
      project("e2e", { testTimeout: 300_000, hookTimeout: 300_000, fileParallelism: false }),
    ],
  },
});
