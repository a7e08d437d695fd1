// A way to the node's registry that can hold blob downloads, so that a test acts while a Job is mid-unpack.
import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import { canonicalLines, digestOf, packageRecords } from "./catalogs.ts";
import { NODE_IP, REGISTRY } from "./cluster.ts";
import { registryClient } from "./registry.ts";

export async function startGate() {
  const registry = registryClient(`http://${REGISTRY}`);
  let opened = Promise.resolve();
  const server = createServer(async (request, response) => {
    if (request.url.includes("/blobs/")) {
      gate.waiting.add(request.socket.remoteAddress);
      await opened;
    }
    const { method, headers } = request;
    forward(`http://${REGISTRY}${request.url}`, { method, headers }, (answer) => {
      answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    })
      .on("error", () => response.destroy())
      .end();
  });
  await once(server.listen(0, NODE_IP), "listening");

  const gate = {
    /** The addresses of the pods that have asked for a blob since `close`. */
    waiting: new Set(),
    open() {},
    close() {
      gate.waiting.clear();
      opened = new Promise((resolve) => (gate.open = resolve));
    },
    /** Pushes a catalog of one package to `repository:v1`. Gives a source for it, and its revision's `digest`. */
    async push(repository, packageName = repository) {
      const content = canonicalLines(packageRecords(packageName));
      await registry.push(`${repository}:v1`, { layers: [{ "configs/c.json": content }] });
      const image = { ref: `${NODE_IP}:${server.address().port}/${repository}:v1`, plainHTTP: true };
      return { source: { type: "image", image }, digest: digestOf(content) };
    },
    stop: () => server.close().closeAllConnections(),
  };
  return gate;
}
