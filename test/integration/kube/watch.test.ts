import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { pino } from "pino";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { KubeApi } from "../../../src/kube/client/api.ts";
import { Watch } from "../../../src/kube/client/watch.ts";
import { API_SERVER_TOOLS, startApiServer } from "../../support/api-server.ts";
import { hasTools } from "../../support/tools.ts";
import { waitFor } from "../../support/wait.ts";

const PATH = "/api/v1/namespaces/default/configmaps";

/** A network between the watch and the API server, which can reset, refuse or silently drop connections. */
async function startLink(target) {
  const pairs = new Set();
  const link = {
    isCut: false,
    reset: () => pairs.forEach(([near]) => near.resetAndDestroy()),
    silence: () => pairs.forEach(([near, far]) => (near.unpipe(far), far.unpipe(near))),
  };
  const server = createServer((near) => {
    if (link.isCut) return void near.destroy();
    const pair = [near, connect(new URL(target).port, "127.0.0.1")];
    pairs.add(pair);
    for (const socket of pair) socket.on("error", () => {});
    near.on("close", () => (pairs.delete(pair), pair[1].destroy()));
    near.pipe(pair[1]).pipe(near);
  }).listen(0, "127.0.0.1");
  onTestFinished(() => (link.reset(), void server.close()));
  await once(server, "listening");
  return Object.assign(link, { url: `https://127.0.0.1:${server.address().port}` });
}

describe.skipIf(!hasTools(...API_SERVER_TOOLS))("a watch", () => {
  let api;
  const create = (name) => api.request("POST", PATH, { metadata: { name } });

  async function watching() {
    const link = await startLink(api.url);
    const kubeconfig = api.kubeconfigFor(api.token);
    writeFileSync(kubeconfig, readFileSync(kubeconfig, "utf8").replace(api.url, link.url));
    const stop = new AbortController();
    onTestFinished(() => stop.abort());
    const [changes, logged] = [[], []];
    const log = pino({ level: "debug" }, { write: (line) => logged.push(JSON.parse(line)) });
    const watch = new Watch({
      api: new KubeApi({ kubeconfig }),
      path: PATH,
      watchSeconds: 2,
      log,
      signal: stop.signal,
    });
    await watch.listed;
    watch.onChange(({ metadata }) => changes.push(metadata.name));
    return { watch, link, changes, logged };
  }

  beforeAll(async () => {
    api = await startApiServer();
  });
  afterAll(() => api?.stop());

  test.each(["reset", "silence"])("survives a connection's %s", async (fault) => {
    const { watch, link, logged } = await watching();
    await create(`before-${fault}`);
    await waitFor(() => watch.get(`before-${fault}`));
    link[fault]();
    await create(`after-${fault}`);
    await waitFor(() => watch.get(`after-${fault}`));
    expect(logged).toContainEqual(expect.objectContaining({ level: pino.levels.values.warn }));
  });

  test("lists again after a 410, and tells of what changed meanwhile and of nothing else", async () => {
    await Promise.all([create("stays"), create("goes")]);
    const { watch, link, changes, logged } = await watching();
    link.isCut = true;
    link.reset();
    await create("comes");
    await api.request("DELETE", `${PATH}/goes`);
    await api.restart();
    link.isCut = false;
    await waitFor(() => watch.get("comes") && !watch.get("goes"));
    expect(changes.toSorted((a, b) => a.localeCompare(b))).toEqual(["comes", "goes"]);
    expect(logged.find(({ msg }) => msg.includes("too old resource version")).level).toBe(pino.levels.values.debug);
  });

  test("lists more than one page", async () => {
    for (let index = 0; index < 260; index++) await create(`page-${index}`);
    const { watch } = await watching();
    expect(watch.list().filter(({ metadata }) => metadata.name.startsWith("page-"))).toHaveLength(260);
  });
});
