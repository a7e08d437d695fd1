// Loopback servers for what Debian's registry cannot show: tokens, faults, redirects and proxies.
import { once } from "node:events";
import * as http from "node:http";
import * as https from "node:https";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { buildImage } from "./registry.ts";

/** A server for the length of one test. `handle` gets `{method, url, headers, body}`, which `requests` keeps. */
export async function serve(handle, { tls } = {}) {
  const server = tls ? https.createServer(tls) : http.createServer();
  const requests = [];
  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket));
  server.on("request", async (incoming, response) => {
    const request = {
      method: incoming.method,
      url: incoming.url,
      headers: incoming.headers,
      body: await text(incoming),
    };
    requests.push(request);
    handle(request, response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  const host = `127.0.0.1:${server.address().port}`;
  return { server, host, url: `${tls ? "https" : "http"}://${host}`, requests, sockets };
}

/**
 * Serves every repository from one set of images, with `image` as the tag v1. `intercept(request, response, found)`
 * sees each request first, and returns something truthy when it has taken it.
 */
export async function fakeRegistry({ image, intercept, tls } = {}) {
  const content = new Map();
  function add(item, tag) {
    for (const part of [item, ...item.blobs]) content.set(part.descriptor.digest, part);
    for (const child of item.children) add(child);
    if (tag) content.set(tag, item);
  }
  const served = image ?? (await buildImage({ layers: [{ "configs/a.json": "a" }] }));
  add(served, "v1");

  const server = await serve(
    (request, response) => {
      const found = content.get(/\/(?:manifests|blobs)\/(.*)$/.exec(request.url)?.[1]);
      if (intercept?.(request, response, found)) return;
      if (!found) return response.writeHead(404).end();
      const { digest, mediaType } = found.descriptor;
      const headers = { "content-type": mediaType, "content-length": found.bytes.length };
      response.writeHead(200, { ...headers, "docker-content-digest": digest }).end(found.bytes);
    },
    { tls },
  );
  const spec = { ref: `${server.host}/team/catalog:v1`, ...(!tls && { plainHTTP: true }) };
  return { ...server, add, content, image: served, spec };
}

/** A forward proxy that reaches loopback alone. `tunnels` has each CONNECT. */
export async function startProxy({ refuseWith } = {}) {
  const proxy = await serve(({ method, url, headers }, response) => {
    if (new URL(url).hostname !== "127.0.0.1") return response.writeHead(403).end();
    const relay = (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers));
    http.request(url, { method, headers, agent: false }, relay).end();
  });
  const tunnels = [];
  proxy.server.on("connect", ({ url, headers }, socket) => {
    tunnels.push({ url, headers });
    socket.on("error", () => {});
    const [host, port] = url.split(":");
    if (refuseWith || host !== "127.0.0.1") return socket.end(`HTTP/1.1 ${refuseWith ?? 403} No\r\n\r\n`);
    const target = connect(Number(port), host, () => {
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      socket.pipe(target).pipe(socket);
    });
    target.on("error", () => socket.destroy());
  });
  return { ...proxy, tunnels };
}
