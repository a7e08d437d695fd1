import type { Command } from "commander";

/** In the order of --help. Each loads when it is needed, which shows in a command's time and the server's memory. */
export const COMMANDS = new Map<string, () => Promise<Command>>([
  ["controller", async () => (await import("./commands/controller.ts")).controllerCommand()],
  ["serve", async () => (await import("./commands/serve.ts")).serveCommand()],
  ["unpack", async () => (await import("./commands/unpack.ts")).unpackCommand()],
  ["validate", async () => (await import("./commands/validate.ts")).validateCommand()],
  ["diff", async () => (await import("./commands/diff.ts")).diffCommand()],
  ["diff-bundle", async () => (await import("./commands/diff-bundle.ts")).diffBundleCommand()],
  ["plan", async () => (await import("./commands/plan.ts")).planCommand()],
  ["images", async () => (await import("./commands/images.ts")).imagesCommand()],
  ["list", async () => (await import("./commands/list.ts")).listCommand()],
  ["search", async () => (await import("./commands/search.ts")).searchCommand()],
  ["show", async () => (await import("./commands/show.ts")).showCommand()],
  ["history", async () => (await import("./commands/history.ts")).historyCommand()],
  ["approve", async () => (await import("./commands/approve.ts")).approveCommand()],
  ["promote", async () => (await import("./commands/promote.ts")).promoteCommand()],
  ["rollout", async () => (await import("./commands/rollout.ts")).rolloutCommand()],
  ["rollback", async () => (await import("./commands/rollback.ts")).rollbackCommand()],
  ["unpin", async () => (await import("./commands/unpin.ts")).unpinCommand()],
  ["refresh", async () => (await import("./commands/refresh.ts")).refreshCommand()],
  ["ui", async () => (await import("./commands/ui.ts")).uiCommand()],
  ["version", async () => (await import("./commands/version.ts")).versionCommand()],
  ["completion", async () => (await import("./commands/completion.ts")).completionCommand()],
]);
