// `kubectl catalog` as people run it, and a source whose content a test can move.
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { canonicalLines, digestOf, packageRecords, temporaryDirectory } from "./catalogs.ts";
import { startCli } from "./process.ts";

/** Gives `{code, stdout, stderr}`. Without `kubeconfig` it has none, whatever the machine has. */
export async function runPlugin(args, kubeconfig = join(temporaryDirectory(), "absent"), options = {}) {
  const running = startCli(args, { ...options, env: { KUBECONFIG: kubeconfig } });
  return { code: await running.exited, stdout: running.stdout, stderr: running.stderr };
}

/** The records of a valid catalog, from each package's versions. */
export const recordsOf = (packages) =>
  Object.entries(packages).flatMap(([name, versions]) => packageRecords(name, versions));

/** A package whose channel lists a bundle that it lacks: one finding. */
export const brokenPackage = (name) => packageRecords(name, ["1.0.0", "1.1.0"]).slice(0, -1);

export const revisionOf = (records) => digestOf(canonicalLines(records));
export const short = (digest) => digest.slice(7, 19);

/** One download on loopback. `offer` replaces it and gives the revision's digest; `offer()` makes it answer 503. */
export async function startDownload(onFinished) {
  let body;
  const server = createServer((_, response) => response.writeHead(body ? 200 : 503).end(body));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/catalog.json`;
  return {
    url,
    source: (fields) => ({ type: "http", http: { url, ...fields } }),
    offer(records) {
      body = records && canonicalLines(records);
      return body && digestOf(body);
    },
  };
}
