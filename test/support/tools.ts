// Finds the real programs that tests run.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { findProgram, howToGet } from "../../scripts/programs.js";

/** The absolute path of a program; throws when it is not installed. */
export function toolPath(name) {
  const path = findProgram(name);
  if (!path) throw new Error(`${name} is missing: ${howToGet(name)}`);
  return path;
}

/** For `describe.skipIf(!hasTools(…))`. The run's summary names what was missing. CI may skip nothing, so there it throws. */
export function hasTools(...names) {
  const missing = names.filter((name) => !findProgram(name));
  if (missing.length === 0) return true;
  if (process.env.CI === "true")
    throw new Error(`CI=true skips no test, and ${missing[0]} is missing: ${howToGet(missing[0])}`);
  if (process.env.TEST_RUN_DIRECTORY) {
    appendFileSync(join(process.env.TEST_RUN_DIRECTORY, "missing-programs"), `${missing.join("\n")}\n`);
  }
  return false;
}
