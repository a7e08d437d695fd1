import { execFileSync } from "node:child_process";
import { cpSync, existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { root } from "../../scripts/run.js";
import { temporaryDirectory } from "./catalogs.ts";

const git = (cwd, ...args) => execFileSync("git", args, { cwd, encoding: "utf8", stdio: "pipe" });

/** A new git repository with this checkout's files as they are now, unbuilt. It borrows our node_modules. */
export function copyCheckout() {
  const copy = temporaryDirectory();
  const files = git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0").slice(0, -1);
  for (const file of files.filter((file) => !file.startsWith("test/") && existsSync(join(root, file)))) {
    cpSync(join(root, file), join(copy, file));
  }
  git(copy, "init");
  git(copy, "add", "--all");
  git(copy, "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--no-gpg-sign", "--message=Copy");
  symlinkSync(join(root, "node_modules"), join(copy, "node_modules"));
  return copy;
}
