import { execFile } from "node:child_process";
import { toolPath } from "./tools.ts";

/** Resolves to kubectl's output; rejects with what it printed on stderr. An `input` that is no string is sent as JSON. */
export function kubectl(args, { input = "", env } = {}) {
  return new Promise((resolve, reject) => {
    const options = { env: { ...process.env, ...env }, maxBuffer: Number.POSITIVE_INFINITY };
    const child = execFile(toolPath("kubectl"), args, options, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      const failure = new Error(`kubectl ${args.join(" ")}: ${stderr.trim() || error.message}`);
      reject(Object.assign(failure, { stdout, stderr }));
    });
    // A kubectl that exits without reading its input says why on stderr.
    child.stdin.on("error", () => {});
    child.stdin.end(typeof input === "string" ? input : JSON.stringify(input));
  });
}
