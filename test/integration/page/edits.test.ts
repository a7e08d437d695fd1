// `kubectl catalog ui` on a real API server. That proxies to no loopback address, so test/e2e reads the content.
import { request } from "node:http";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { API_SERVER_TOOLS, startApiServer } from "../../support/api-server.ts";
import { launchBrowser, openPage } from "../../support/browser.ts";
import { catalogsOn, installManifests, startController } from "../../support/controller.ts";
import { recordsOf, short, startDownload } from "../../support/plugin.ts";
import { startCli } from "../../support/process.ts";
import { replyOf } from "../../support/service.ts";
import { hasTools } from "../../support/tools.ts";
import { isInView, noticeWith } from "./scene.ts";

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

  const click = (page, role, name) => page.getByRole(role, { name }).first().click();
  const home = (page) => page.getByRole("navigation").getByRole("link", { name: "Catalogs" }).click();

  test("approves, rolls back and unpins, and each notice follows the state", async () => {
    const [page, other] = [await openPage(browser, address.href), await openPage(browser, address.href)];
    async function approve(tab, reason = "") {
      await home(tab);
      await click(tab, "link", "Review");
      await tab.getByLabel("Reason").fill(reason);
      await click(tab, "button", "Approve");
      expect(await isInView(tab.getByText("This revision is served"))).toBe(true);
      return servedDigest();
    }
    const first = await propose(["1.0.0"]);
    expect(await approve(page)).toBe(first);
    const second = await propose(["1.0.0", "1.1.0"]);
    await page.getByText("Another revision is held").waitFor();
    await home(page);
    await page.getByText(short(second)).waitFor();
    expect(await approve(page, "ticket 12")).toBe(second);
    await click(page, "link", "See the history");
    await page.getByText(/Approved by .*"ticket 12"/).waitFor();

    await click(other, "link", "History");
    // This tab sees the pin before the status has followed it.
    const { status } = await catalogs.get("main");
    await other.route("**/api/state", async (route) => {
      const state = await (await route.fetch()).json();
      await route.fulfill({ json: { ...state, catalogs: [{ ...state.catalogs[0], status }] } });
    });
    await click(page, "link", "Roll back…");
    await click(page, "button", "Roll back to");
    await page.getByText("It is rolled back, and pinned").waitFor();
    await page.reload();
    expect(await noticeWith(page, "It is rolled back")).toContain(`serves ${short(first)}`);

    await click(other, "link", "Unpin…");
    await other.unrouteAll({ behavior: "wait" });
    // Its approval is spent.
    await other.getByText("It will still need approval").waitFor();
    await click(other, "button", "Unpin");
    await other.getByText("It is not pinned").waitFor();
    expect(await noticeWith(other, "Another revision is held")).toContain(short(second));
    expect(await approve(other)).toBe(second);
    await page.getByRole("button", { name: `Roll back to ${short(first)}` }).waitFor();
    expect(await page.getByText("It is rolled back").count()).toBe(0);
  });

  test("when the answer to an edit is lost, it says that the result is not known, and then what it is", async () => {
    const digest = await propose(["1.5.0"]);
    const page = await openPage(browser, address.href);
    await click(page, "link", "Review");
    await page.getByRole("button", { name: "Approve" }).waitFor();
    await page.route("**/api/state", (route) => route.abort());
    await page.route("**/api/edit", (route) => route.fetch().then(() => route.abort()));
    await click(page, "button", "Approve");
    await page.getByText("The result is not known").waitFor();
    await page.unrouteAll();
    expect(await noticeWith(page, "This revision is served")).toContain(short(digest));
  });

  test("an approval waits for a window, unless one says otherwise", async () => {
    const windows = [{ schedule: `0 0 1 ${((new Date().getUTCMonth() + 6) % 12) + 1} *`, duration: "1h" }];
    await catalogs.patch("main", { spec: { publish: { windows } } });
    const digest = await propose(["1.6.0"]);
    const page = await openPage(browser, address.href);
    await click(page, "link", "Review");
    await click(page, "button", "Approve");
    await page.getByText("It is approved, and has not gone out yet").waitFor();
    await page.getByLabel("Publish now").check();
    await click(page, "button", "Approve");
    expect(await noticeWith(page, "This revision is served")).toContain(short(digest));
    await catalogs.patch("main", { spec: { publish: { windows: null } } });
  });

  test("keeps to the revision that is being read, and changes nothing once another is served", async () => {
    const [served, shown] = [await servedDigest(), await propose(["2.0.0"])];
    const page = await openPage(browser, address.href);
    await click(page, "link", "Review");
    const newer = await propose(["3.0.0"]);
    await page.getByText("A newer revision has been proposed since").waitFor();
    await page.getByRole("button", { name: `Approve ${short(shown)}` }).waitFor();
    const body = JSON.stringify({ catalog: "main", action: "approve", from: newer, to: shown });
    const reply = await send("/ui/api/edit", { method: "POST", headers: { cookie, origin: address.origin }, body });
    expect([reply.status, reply.json().message, await servedDigest()]).toEqual([
      409,
      expect.stringContaining("nothing was changed"),
      served,
    ]);
  });

  test("a reader gets the lines to commit, and no button", async () => {
    await api.kubectl(["create", "serviceaccount", "reader", "-n", "default"]);
    const binding = ["--clusterrole=catalog-unpacker-reader", "--serviceaccount=default:reader"];
    await api.kubectl(["create", "clusterrolebinding", "reader", ...binding]);
    const theirs = await startUi(api.kubeconfigFor(await api.tokenFor("default", "reader")));
    const page = await openPage(browser, new URL(`/ui/catalogs/main/review${theirs.search}`, theirs).href);
    await page.getByText("approvedDigest").waitFor();
    await page.getByText("Read-only").waitFor();
    expect(await page.getByRole("button", { name: "Approve" }).count()).toBe(0);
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
