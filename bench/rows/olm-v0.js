// OLM v0: its calls beside `opm serve`, and plans for many namespaces.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { canonicalLines, sha256, temporaryDirectory } from "../../test/support/catalogs.ts";
import { connect, installed, requiring } from "../../test/support/olm-v0.ts";
import { packageOf } from "../../test/support/packages.ts";
import { startServe } from "../../test/support/process.ts";
import { freePort, waitFor } from "../../test/support/wait.ts";
import { alternate, atMost, compared, execute, mebibytes, median, peakMiBOf, seconds, timed } from "../measure.js";

const milliseconds = (value) => `${Math.round(value * 1000)} ms`;

export async function grpc({ inputs, rounds, opm }) {
  const { directory } = inputs.catalog("large-yaml");
  const ours = async (port) => startServe([directory, `--grpc-listen=127.0.0.1:${port}`]);
  // It listens on every address, which here are the cluster's own.
  const theirs = (port) => {
    const flags = ["--port", port, "--termination-log", join(temporaryDirectory(), "log"), "--pprof-addr", ""];
    const child = spawn(opm, ["serve", directory, ...flags], { stdio: "ignore" });
    return { pid: child.pid, stop: () => (child.kill(), once(child, "exit")) };
  };
  const results = [];
  for (let round = 0; round < rounds; round++) {
    const [baseline, own] = [await measure(theirs), await measure(ours)];
    if (own.hash !== baseline.hash) throw new Error("ListBundles differs from opm's");
    const plain = await startServe([directory]);
    await plain.until(() => plain.stdout);
    results.push({ baseline, own, growth: own.peak - peakMiBOf(plain.pid) });
    await plain.stop("SIGTERM");
    console.error(`  ${JSON.stringify(results.at(-1))}`);
  }
  const medians = (key) => ({
    ours: median(results.map(({ own }) => own[key])),
    baseline: median(results.map(({ baseline }) => baseline[key])),
  });
  const growth = median(results.map((result) => result.growth));
  return [
    compared("from start to the first answer", medians("ready"), seconds, atMost, 0.2),
    compared("`ListBundles`", medians("list"), milliseconds, atMost, 0.5),
    compared("every channel's head", medians("heads"), seconds, atMost, 1),
    compared("the server's peak memory", medians("peak"), mebibytes),
    { work: "what gRPC adds to it", ours: mebibytes(growth), reach: atMost(growth, 30, " MiB") },
  ];
}

async function measure(start) {
  const port = await freePort();
  let server, client, replies;
  const ready = await timed(async () => {
    server = await start(port);
    const answers = () => (client?.close(), (client = connect(`127.0.0.1:${port}`)).raw("ListPackages"));
    await waitFor(answers, { timeout: 300_000 });
  });
  const lists = [];
  for (let call = 0; call < 5; call++) lists.push(await timed(async () => (replies = await client.raw("ListBundles"))));
  const heads = await timed(async () => {
    for (const { name } of await client.call("ListPackages")) {
      const [{ channels }] = await client.call("GetPackage", { name });
      for (const { name: channelName } of channels)
        await client.raw("GetBundleForChannel", { pkgName: name, channelName });
    }
  });
  const peak = peakMiBOf(server.pid);
  client.close();
  await server.stop("SIGTERM");
  return { ready, list: median(lists), heads, peak, hash: sha256(Buffer.concat(replies)) };
}

/** Each namespace has four of a hundred packages, each two steps behind, and one of them gains a dependency. */
export async function namespaces({ rounds }) {
  const versions = { "1.0.0": {}, "1.1.0": {}, "1.2.0": {} };
  const names = Array.from({ length: 100 }, (_, index) => `p${index}`);
  const records = names.flatMap((name, index) =>
    index % 4 === 0
      ? requiring(packageOf(name, versions), `${name}.v1.2.0`, "base", ">=1.0.0")
      : packageOf(name, versions),
  );
  const catalog = temporaryDirectory();
  writeFileSync(join(catalog, "c.json"), canonicalLines([...records, ...packageOf("base", versions)]));
  const planFor = (count) => {
    const objects = Array.from({ length: 4 * count }, (_, n) =>
      installed(`n${n >> 2}`, records, names[n % 100], "1.0.0"),
    );
    const file = join(temporaryDirectory(), "objects.json");
    writeFileSync(file, JSON.stringify({ kind: "List", items: objects.flat() }));
    const args = ["dist/cli.js", "plan", "-f", file, `--source=main=${catalog}`, "--no-bundles", "-o", "json"];
    return () =>
      timed(async () => {
        const plan = JSON.parse(await execute("node24", args, { maxBuffer: 2 ** 28 }));
        if (plan.namespaces.filter(({ outcome }) => outcome === "Changes").length !== count)
          throw new Error("A wrong plan");
      });
  };
  const medians = await alternate(rounds, planFor(500), planFor(50));
  return [compared("`plan` for 500 namespaces, against 50", medians, seconds, atMost, 12)];
}
