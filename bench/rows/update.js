// A new version of a catalog on the same base image.
import { createCipheriv } from "node:crypto";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";
import { NODE_IP, REGISTRY } from "../../test/support/cluster.ts";
import { filesOf, pushImage } from "../images.js";
import { alternate, compared } from "../measure.js";

const NAME = "bench";
const BASE_BYTES = 200_000_000;

/** Bytes that do not compress, and are the same in every run. */
function* baseLayer() {
  const cipher = createCipheriv("aes-256-ctr", Buffer.alloc(32), Buffer.alloc(16));
  yield ["usr/lib/base", cipher.update(Buffer.alloc(BASE_BYTES))];
}

/** A way to the registry that counts the bytes that come from it. */
async function startMeter() {
  const { hostname, port } = new URL(`http://${REGISTRY}`);
  let bytes = 0;
  const server = createServer((client) => {
    const registry = connect(Number(port), hostname);
    pipeline(client, registry, client, () => {});
    registry.on("data", (chunk) => (bytes += chunk.length));
  });
  await once(server.listen(0, NODE_IP), "listening");
  return {
    via: (image) => ({ ...image, ref: image.ref.replace(REGISTRY, `${NODE_IP}:${server.address().port}`) }),
    async megabytesDuring(work) {
      bytes = 0;
      await work();
      return bytes / 1e6;
    },
    stop: () => server.close(),
  };
}

export async function update({ cluster, inputs, rounds }) {
  const meter = await startMeter();
  const imageOf = async (name) => {
    const { directory, sha256 } = inputs.catalog(name);
    return meter.via(await pushImage("on-base", sha256, baseLayer(), filesOf(directory)));
  };
  const [before, after] = [await imageOf("large-yaml"), await imageOf("newest-yaml")];
  const download = async (start, change) => {
    if (start) await cluster.createCatalog(NAME, start);
    const megabytes = await meter.megabytesDuring(change);
    await cluster.requireServed(NAME, after);
    await cluster.clear();
    return megabytes;
  };
  const updated = () => download(before, () => cluster.updateCatalog(NAME, after));
  const fresh = () => download(undefined, () => cluster.createCatalog(NAME, after));
  const medians = await alternate(rounds, updated, fresh).finally(meter.stop);
  return [compared("downloaded, against a first pull of that image", medians, (value) => `${value.toFixed(1)} MB`)];
}
