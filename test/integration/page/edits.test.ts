// `kubectl catalog ui` on a real API server. That proxies to no loopback address, so test/e2e reads the content.
import { request } from "node:http";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { API_SERVER_TOOLS, startApiServer } from "../../support/api-server.ts";
import { launchBrowser, openPage } from "../../support/browser.ts";
import { catalogsOn, installManifests, startController } from "../../support/controller.ts";
import { recordsOf, startDownload } from "../../support/plugin.ts";
import { startCli } from "../../support/process.ts";
import { replyOf } from "../../support/service.ts";
import { hasTools } from "../../support/tools.ts";

describe.skipIf(!hasTools(...API_SERVER_TOOLS, "chromium"))("kubectl catalog ui", () => {
  const stops = [];
  let api, browser, catalogs, download, address, cookie;

  async function startUi(kubeconfig) {
    const ui = startCli(["ui", "--no-open", "--port=0"], { env: { KUBECONFIG: kubeconfig } });
    stops.push(ui.stop);
    return new URL(await ui.until(() => ui.stdout.trim()));
  }

  async function propose(versions) {
    const digest = download.offer(recordsOf({ a: versions }));
    await catalogs.until("main", ({ proposed }) => proposed?.digest === digest);
    return digest;
  }

  const send = (path, { body, ...init } = {}) =>
    replyOf(request({ host: "127.0.0.1", port: address.port, path, ...init }).end(body));
  const servedDigest = async () => (await catalogs.get("main")).status.revision?.digest;

  beforeAll(async () => {
    [api, browser] = await Promise.all([startApiServer(), launchBrowser()]);
    await installManifests(api);
    stops.push((await startController(api)).stop);
    [catalogs, download] = [catalogsOn(api), await startDownload((stop) => stops.push(stop))];
    download.offer(recordsOf({ a: ["1.0.0"] }));
    await catalogs.create("main", { source: download.source({ pollInterval: "1s" }), publish: { policy: "Manual" } });
    address = await startUi(api.kubeconfig);
    [cookie] = (await send(address.pathname + address.search)).headers["set-cookie"][0].split(";");
  });

  afterAll(async () => {
    await Promise.all([browser?.close(), ...stops.map((stop) => stop())]);
    await api?.stop();
  });

  test("approves, rolls back and unpins", async () => {
    const page = await openPage(browser, address.href);
    const decide = async (link, button) => {
      await page.getByRole("link", { name: link }).click();
      await page.getByRole("button", { name: button }).click();
      await page.getByText("Done").waitFor();
      const digest = await servedDigest();
      await page.getByRole("navigation").getByRole("link", { name: "Catalogs" }).click();
      await page.getByText(`${digest.slice(7, 19)}, published`).waitFor();
      return digest;
    };
    const first = await propose(["1.0.0"]);
    expect(await decide("Review", "Approve")).toBe(first);
    const second = await propose(["1.0.0", "1.1.0"]);
    expect(await decide("Review", "Approve")).toBe(second);
    await page.getByRole("link", { name: "History" }).click();
    expect(await decide("Roll back…", "Roll back to")).toBe(first);
    await page.getByRole("link", { name: "History" }).click();
    // Its approval is spent.
    expect(await decide("Unpin…", "Unpin")).toBe(first);
    expect(await decide("Review", "Approve")).toBe(second);
  });

  test("changes nothing, and says so, when the proposal has moved on", async () => {
    const [from, shown] = [await servedDigest(), await propose(["2.0.0"])];
    const page = await openPage(browser, address.href);
    await page.getByRole("link", { name: "Review" }).click();
    await propose(["3.0.0"]);
    await page.getByText("The proposal has moved on").waitFor();
    const body = JSON.stringify({ catalog: "main", action: "approve", from, to: shown });
    const reply = await send("/ui/api/edit", { method: "POST", headers: { cookie, origin: address.origin }, body });
    expect([reply.json().message, await servedDigest()]).toEqual([
      expect.stringContaining("nothing was changed"),
      from,
    ]);
  });

  test("wants its token, its own Host and Origin, and passes on only what the page needs", async () => {
    const revision = `/catalogs/main/revisions/${await servedDigest()}/api/v1`;
    const replies = await Promise.all([
      send("/ui/api/state", { headers: { cookie } }),
      send("/ui/api/state"),
      send("/ui/api/state", { headers: { cookie: `${cookie}x` } }),
      send("/ui/api/state", { headers: { cookie, host: `other.example:${address.port}` } }),
      send("/ui/api/edit", { method: "POST", headers: { cookie, origin: "http://127.0.0.1:1" } }),
      send("/ui/api/edit", { method: "POST", headers: { cookie } }),
      send("/api/v1/secrets", { headers: { cookie } }),
      send(`${revision}/all`, { headers: { cookie } }),
      send(`${revision}/packages/%2e%2e/icon`, { headers: { cookie } }),
      send(`${revision}/packages`, { method: "DELETE", headers: { cookie } }),
    ]);
    expect(replies.map(({ status }) => status)).toEqual([200, 403, 403, 403, 403, 403, 404, 404, 404, 405]);
  });

  test("tells someone with no rights which role they need", async () => {
    await api.request("POST", "/api/v1/namespaces/default/serviceaccounts", { metadata: { name: "stranger" } });
    const theirs = await startUi(api.kubeconfigFor(await api.tokenFor("default", "stranger")));
    const page = await openPage(browser, theirs.href);
    expect(await page.getByRole("alert").innerText()).toMatch(/forbidden[^]*catalog-unpacker-reader/);
  });
});
