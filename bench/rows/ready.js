// From creating a Catalog to its Ready condition.
import { once } from "node:events";
import { createServer } from "node:http";
import { NAMESPACE, NODE_IP, productImage } from "../../test/support/cluster.ts";
import { timeExport } from "../images.js";
import { alternate, atMost, compared, jobMemory, seconds, timed } from "../measure.js";

export async function large({ cluster, inputs, rounds, format, reach }) {
  const image = await inputs.large(format);
  let peak = 0;
  const unpack = async () => {
    const round = await cluster.unpackOnce(image);
    peak = Math.max(peak, round.peakMiB);
    return round.seconds;
  };
  const medians = await alternate(rounds, unpack, () => timeExport(image));
  return [compared("create to Ready", medians, seconds, atMost, reach), jobMemory(peak)];
}

export async function small({ cluster, inputs, rounds }) {
  const image = await inputs.small();
  const unpack = async () => (await cluster.unpackOnce(image)).seconds;
  const medians = await alternate(rounds, unpack, () => timeBareJob(cluster));
  return [compared("create to Ready", medians, seconds, atMost, 2)];
}

/** The seconds from creating a Job that only sends one request to that request's arrival. */
async function timeBareJob(cluster) {
  const server = createServer((_, response) => response.end()).listen(0, NODE_IP);
  await once(server, "listening");
  const job = bareJob(`http://${NODE_IP}:${server.address().port}`);
  const arrived = once(server, "request", { signal: AbortSignal.timeout(120_000) });
  const elapsed = await timed(() => Promise.all([cluster.create(job), arrived]));
  await cluster.remove("job", job.metadata.name);
  server.close();
  return elapsed;
}

function bareJob(url) {
  const container = {
    name: "bare",
    image: productImage(),
    command: ["node", "--eval", `http.get("${url}", () => process.exit())`],
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
  };
  const securityContext = { runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } };
  return {
    apiVersion: "batch/v1",
    kind: "Job",
    metadata: { name: "bench-bare", namespace: NAMESPACE },
    spec: { template: { spec: { restartPolicy: "Never", securityContext, containers: [container] } } },
  };
}
