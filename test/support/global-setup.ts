import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { howToGet, programPath } from "../../scripts/programs.js";

function reportMissingPrograms(list) {
  if (!existsSync(list)) return;
  const programs = new Set(readFileSync(list, "utf8").trim().split("\n"));
  console.warn("Tests that need these programs were left out:");
  for (const program of programs) console.warn(`  ${program}: ${howToGet(program)}`);
}

export default function setup({ config }) {
  execFileSync(process.execPath, ["scripts/build.js"], { cwd: config.root, stdio: "inherit" });
  const directory = mkdtempSync(join(tmpdir(), "catalog-test-"));
  // Some servers under test drop to another user.
  chmodSync(directory, 0o755);
  process.env.TEST_RUN_DIRECTORY = directory;
  process.env.PATH = programPath();
  // Tests bring their own authorities, and reading a machine's would double the time that each Node takes to start.
  delete process.env.NODE_EXTRA_CA_CERTS;
  // The Go programs live briefly, so collecting their garbage often would only take time.
  process.env.GOGC = "400";
  return () => {
    reportMissingPrograms(join(directory, "missing-programs"));
    rmSync(directory, { recursive: true, force: true, maxRetries: 3 });
  };
}
