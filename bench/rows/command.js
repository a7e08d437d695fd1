import { createReadStream, rmSync } from "node:fs";
import { join } from "node:path";
import { temporaryDirectory } from "../../test/support/catalogs.ts";
import { timeExport } from "../images.js";
import { alternate, atMost, compared, execute, requireDigest, seconds, timed } from "../measure.js";

export async function unpack({ inputs, rounds, format, reach }) {
  const image = await inputs.large(format);
  const output = join(temporaryDirectory(), "records.jsonl");
  const args = ["dist/cli.js", "unpack", image.ref, "--plain-http", "--output", output];
  const run = async () => {
    // Variables such as NODE_EXTRA_CA_CERTS change how long Node takes to start.
    const elapsed = await timed(() => execute("node24", args, { env: {} }));
    await requireDigest(createReadStream(output), image.sha256, "What unpack wrote");
    rmSync(output);
    return elapsed;
  };
  const medians = await alternate(rounds, run, () => timeExport(image));
  return [compared("`unpack IMAGE`", medians, seconds, atMost, reach)];
}
