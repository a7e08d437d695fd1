import { EventEmitter, once } from "node:events";
import { buffer } from "node:stream/consumers";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { Downloads } from "../../../src/server/http/downloads.ts";
import { bulkyRecords, makeRevision } from "../../support/archives.ts";
import { digestOf } from "../../support/catalogs.ts";
import { createCertificate } from "../../support/certificate.ts";
import { startService } from "../../support/service.ts";

const API = "/catalogs/a/api/v1";

describe("while stalled readers hold every place", () => {
  let bulky;
  beforeAll(async () => {
    bulky = await makeRevision(bulkyRecords());
  });

  async function crowded(limits, tls) {
    const server = await startService({ tls, downloadLimits: { atOnce: 2, ...limits } });
    await server.publish("a", bulky);
    const stall = async () => {
      const request = server.begin(`${API}/all`).on("error", () => {});
      const [response] = await once(request.end(), "response");
      onTestFinished(() => void response.destroy());
      return response.on("error", () => {});
    };
    return { ...server, crowd: [await stall(), await stall()] };
  }

  test.each(["HTTP", "HTTPS"])("one of them gives way to the pull of an image, over %s", async (scheme) => {
    const tls = scheme === "HTTPS" ? await createCertificate(["127.0.0.1"]) : undefined;
    const { get, crowd } = await crowded({ graceMs: 200, waitMs: 60_000 }, tls);
    const [{ digest }] = (await get("/v2/catalogs/a/manifests/latest")).json().layers;
    expect(digestOf((await get(`/v2/catalogs/a/blobs/${digest}`)).body)).toBe(digest);
    const outcomes = await Promise.all(crowd.map((reader) => buffer(reader).then(digestOf, () => "cut")));
    expect(new Set(outcomes)).toEqual(new Set(["cut", bulky.digest]));
  });

  test("short answers need no place, whether or not their length is known beforehand", async () => {
    const { get } = await crowded({ graceMs: 60_000, waitMs: 1 });
    for (const headers of [{}, { "accept-encoding": "gzip" }]) {
      for (const path of [
        "/catalogs",
        `${API}/packages`,
        `${API}/graphs`,
        `${API}/images`,
        `${API}/metas?name=bulky`,
      ]) {
        expect([path, (await get(path, headers)).status]).toEqual([path, 200]);
      }
    }
    expect((await get(`${API}/packages`)).json().packages).toMatchObject([{ name: "bulky" }]);
    expect((await get(`${API}/all`, { range: "bytes=0-99" })).text).toBe(bulky.text.slice(0, 100));
    expect(await get(`${API}/all`)).toMatchObject({ status: 503, headers: { "retry-after": "1" } });
  });
});

describe("the limit", () => {
  function limitOf(atOnce) {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const downloads = new Downloads({ atOnce, graceMs: 3000, waitMs: 10_000 });
    const connection = () => {
      const response = new EventEmitter();
      return Object.assign(response, { destroy: () => Object.assign(response, { destroyed: true }).emit("close") });
    };
    /** Takes `bytes` each `everyMs`, for ever. With no bytes, it is the server that has nothing to write. */
    function reader(bytes, everyMs) {
      const response = connection();
      const state = { is: "waiting", leave: response.destroy };
      const send = async (pace) => {
        state.is = "reading";
        if (bytes) pace.writing();
        const timer = setInterval(() => bytes && [pace.written(bytes), pace.writing()], everyMs);
        await once(response, "close");
        clearInterval(timer);
      };
      downloads.long(response, send).then(
        () => (state.is = "gone"),
        ({ status }) => (state.is = status),
      );
      return state;
    }
    return { downloads, connection, reader };
  }
  const MIB = 2 ** 20;
  const after = async (ms, readers) => {
    await vi.advanceTimersByTimeAsync(ms);
    return readers.map(({ is }) => is);
  };

  test("drops nobody until a place is wanted, and then the slowest, not the oldest", async () => {
    const { reader } = limitOf(3);
    const readers = [reader(MIB, 2000)];
    await after(60_000, readers);
    readers.push(reader(1000, 1000), reader(MIB, 4000));
    expect(await after(10_000, readers)).toEqual(["reading", "reading", "reading"]);
    readers.push(reader(MIB, 10));
    expect(await after(200, readers)).toEqual(["reading", "gone", "reading", "reading"]);
  });

  test("never drops a reader that keeps the pace, even in bursts, or that waits for the server", async () => {
    const { reader } = limitOf(3);
    const readers = [reader(MIB, 10), reader(3 * MIB, 2500), reader(0, 1000), reader(MIB, 10)];
    expect(await after(11_000, readers)).toEqual(["reading", "reading", "reading", 503]);
  });

  test("gives places in the order of arrival, forgets who left, and lets only so many wait", async () => {
    const { reader } = limitOf(1);
    const readers = [reader(1, 1000), reader(1, 1000), reader(MIB, 10), reader(1, 1000)];
    readers[1].leave();
    readers.push(reader(1, 1000));
    expect(await after(4000, readers)).toEqual(["gone", "gone", "reading", 503, "waiting"]);
  });

  test("bounds the short answers that their readers do not take", async () => {
    const { downloads, connection } = limitOf(2);
    const responses = Array.from({ length: 5 }, connection);
    for (const response of responses) downloads.short(response).writing();
    await vi.advanceTimersByTimeAsync(4000);
    expect(responses.filter(({ destroyed }) => !destroyed)).toHaveLength(2);
  });
});
