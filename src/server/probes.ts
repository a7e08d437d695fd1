import { createServer, type ServerResponse } from "node:http";
import type { Registry } from "prom-client";
import { type Address, bind } from "./http/listener.ts";

export interface Probes {
  ready: () => boolean;
  metrics: Registry;
}

export async function listenForProbes(options: Address & Probes): Promise<{ port: number; close(): Promise<void> }> {
  const server = createServer((request, response) => {
    answerProbe(response, /^\/(\w+)(\?|$)/.exec(request.url ?? "")?.[1], options).catch(() =>
      sendText(response, 500, "the metrics cannot be collected\n"),
    );
  });
  return {
    port: await bind(server, options),
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}

export async function answerProbe(response: ServerResponse, name: string | undefined, probes: Probes): Promise<void> {
  if (name !== "healthz" && name !== "readyz" && name !== "metrics") {
    sendText(response, 404, "this port answers /healthz, /readyz and /metrics\n");
  } else if (response.req.method !== "GET" && response.req.method !== "HEAD") {
    sendText(response.setHeader("allow", "GET, HEAD"), 405, "this route takes GET and HEAD only\n");
  } else if (name === "metrics") {
    sendText(response, 200, await probes.metrics.metrics(), probes.metrics.contentType);
  } else if (name === "healthz" || probes.ready()) {
    sendText(response, 200, "ok\n");
  } else {
    sendText(response, 503, "not ready\n");
  }
}

function sendText(response: ServerResponse, status: number, text: string, type = "text/plain; charset=utf-8"): void {
  const headers = { "content-type": type, "content-length": Buffer.byteLength(text), "cache-control": "no-store" };
  response.writeHead(status, headers).end(text);
}
