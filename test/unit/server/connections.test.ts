import { once } from "node:events";
import { Agent } from "node:http";
import { connect } from "node:net";
import { buffer } from "node:stream/consumers";
import { Registry } from "prom-client";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { listenForProbes } from "../../../src/server/probes.ts";
import { FAST_READS } from "../../../src/store/read/chunk-reader.ts";
import { bulkyRecords, makeRevision, openFilesIn } from "../../support/archives.ts";
import { digestOf, packageRecords } from "../../support/catalogs.ts";
import { access, startService } from "../../support/service.ts";
import { waitFor } from "../../support/wait.ts";

const ALL = "/catalogs/a/api/v1/all";

let small, bulky;
beforeAll(async () => {
  small = await makeRevision(packageRecords("alpha"));
  bulky = await makeRevision(bulkyRecords());
});

async function stalledDownload({ begin }, path = ALL, headers = {}) {
  const [response] = await once(
    begin(path, { headers })
      .on("error", () => {})
      .end(),
    "response",
  );
  return response.on("error", () => {});
}

test("a download in progress survives the sweep of its revision", async () => {
  const server = await startService({ sweepGraceMs: 1000 });
  await server.publish("a", bulky);
  const download = await stalledDownload(server);
  server.world.catalogs.delete("a");
  await waitFor(() => server.store.list().length === 0);
  expect(digestOf(await buffer(download))).toBe(bulky.digest);
  await waitFor(() => server.store.bytes() === 0);
});

test.runIf(process.platform === "linux").each([
  ["leave", 60_000, (download) => download.destroy()],
  // The timeout also bounds the wait for sixteen heads, which this same process must send.
  ["stop reading", 10_000, () => {}],
])("readers that %s are let go, and those after them get the right bytes", async (_, idleTimeoutMs, abandon) => {
  const server = await startService({ idleTimeoutMs, access });
  await server.publish("a", bulky);
  const kinds = [
    [ALL],
    [ALL, { "accept-encoding": "gzip" }],
    ["/catalogs/a/api/v1/packages/bulky"],
    ["/catalogs/a/api/v1/packages/bulky", { "accept-encoding": "gzip" }],
  ];
  const downloads = await Promise.all(
    [1, 2, 3, 4].flatMap(() => kinds.map((kind) => stalledDownload(server, ...kind))),
  );
  const { chunks } = server.store.of("uid-a");
  expect(chunks.isIdle).toBe(false);
  downloads.forEach(abandon);
  await waitFor(() => chunks.isIdle && openFilesIn(server.directory).length === 0);
  const replies = await Promise.all([server.get(ALL), server.get(ALL)]);
  expect(replies.map(({ body }) => digestOf(body))).toEqual([bulky.digest, bulky.digest]);
});

test("readers who come while a crowd has stalled get the same bytes, though in smaller pieces", async () => {
  const server = await startService();
  await server.publish("a", bulky);
  const kinds = [{ range: "bytes=100000-2000000" }, { range: "bytes=70000-1500000" }, { "accept-encoding": "gzip" }];
  const digests = () => Promise.all(kinds.map(async (headers) => digestOf((await server.get(ALL, headers)).body)));
  const alone = await digests();
  const crowd = await Promise.all(Array.from({ length: FAST_READS }, () => stalledDownload(server)));
  expect(await digests()).toEqual(alone);
  for (const download of crowd) download.destroy();
});

test.runIf(process.platform === "linux")("pipelined requests are answered one by one", async () => {
  const server = await startService();
  await server.publish("a", bulky);
  await server.publish("b", small);
  const request = (path, more = "") => `GET ${path} HTTP/1.1\r\nHost: test\r\n${more}\r\n`;

  const polite = connect(server.port, "127.0.0.1");
  polite.write(
    request("/catalogs/b/all.json") + request("/nowhere") + request("/catalogs/b/all.json", "Connection: close\r\n"),
  );
  expect((await buffer(polite)).toString().match(/HTTP\/1.1 \d+/g)).toEqual(
    [200, 404, 200].map((code) => `HTTP/1.1 ${code}`),
  );

  const opened = vi.spyOn(server.store, "open");
  const greedy = connect(server.port, "127.0.0.1");
  greedy.write(request(ALL).repeat(50));
  await once(greedy, "readable");
  expect(opened.mock.calls.length).toBeLessThan(10);
  greedy.destroy();
  await waitFor(() => server.store.of("uid-a").chunks.isIdle);
});

test("closing tells kept-alive readers to go, and lets a download finish", async () => {
  const server = await startService({ probes: true });
  await server.publish("a", bulky);
  const agent = new Agent({ keepAlive: true });
  expect((await server.request("/readyz", { agent })).headers.connection).toBe("keep-alive");
  const download = await stalledDownload(server);

  const farewell = server.request("/readyz", { agent });
  const closed = server.service.close();
  expect(await farewell).toMatchObject({ status: 503, headers: { connection: "close" } });
  await waitFor(() =>
    server.get("/healthz").then(
      () => false,
      ({ code }) => code === "ECONNREFUSED",
    ),
  );
  expect(digestOf(await buffer(download))).toBe(bulky.digest);
  await closed;
});

test("closing does not wait for ever for a reader that has stopped", async () => {
  const server = await startService({ drainMs: 50 });
  await server.publish("a", bulky);
  const download = await stalledDownload(server);
  await server.service.close();
  await expect(buffer(download)).rejects.toThrow("aborted");
});

test("a port in use is a clear failure", async () => {
  const { service, port } = await startService();
  await expect(service.listen({ host: "127.0.0.1", port })).rejects.toThrow(/it is in use; choose another/);
});

test("metrics count requests by route, never by what a caller typed", async () => {
  const { publish, get, store } = await startService({ probes: true });
  await publish("a", small);
  await get(ALL);
  await get("/typed");
  const { text } = await get("/metrics");
  expect(text).toContain('catalog_unpacker_http_requests_total{route="all",code="200"} 1');
  expect(text).toContain('catalog_unpacker_http_requests_total{route="unknown",code="404"} 1');
  expect(text).toContain(`catalog_unpacker_store_bytes ${store.bytes()}`);
  expect(store.bytes()).toBeGreaterThan(small.text.length);
});

test("the probes' own port follows readiness and serves no content", async () => {
  let ready = false;
  const probes = await listenForProbes({ host: "127.0.0.1", port: 0, ready: () => ready, metrics: new Registry() });
  onTestFinished(() => probes.close());
  const statuses = (...paths) =>
    Promise.all(paths.map(async (path) => (await fetch(`http://127.0.0.1:${probes.port}/${path}`)).status));
  expect(await statuses("healthz", "readyz", "metrics", "catalogs")).toEqual([200, 503, 200, 404]);
  ready = true;
  expect(await statuses("readyz")).toEqual([200]);
});
