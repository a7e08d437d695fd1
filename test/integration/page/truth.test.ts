// The page says only what is so, recovers by itself, and keeps its reader's place.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { flawsOf, launchBrowser } from "../../support/browser.ts";
import { bundleFiles, writeFiles } from "../../support/bundles.ts";
import { packageRecords, temporaryDirectory } from "../../support/catalogs.ts";
import { clusterExtension } from "../../support/olm.ts";
import { installed } from "../../support/olm-v0.ts";
import { packageOf } from "../../support/packages.ts";
import { revisionOf, short } from "../../support/plugin.ts";
import { hasTools } from "../../support/tools.ts";
import { isInView, noticeWith, startScene } from "./scene.ts";

const upTo = (count) => Array.from({ length: count }, (_, minor) => `1.${minor}.0`);
const description = `Apply it in <namespace>. See [the notes](./notes.md).\n\n${"A line.\n\n".repeat(300)}`;
const MANY = Array.from({ length: 110 }, (_, n) => `many-${n}`);

function recordsOf(step) {
  const [own, stable, ...bundles] = packageOf(
    "a",
    Object.fromEntries(upTo(3 + step).map((version) => [version, { csv: { description }, kinds: ["Policy"] }])),
  );
  const fast = { ...stable, name: "fast", entries: stable.entries.slice(0, 3) };
  const entries = [{ reference: { schema: "olm.package" }, message: "Use another." }];
  return [
    own,
    stable,
    ...(step < 2 ? [fast] : []),
    ...bundles,
    ...packageRecords("long", upTo(60)),
    ...packageRecords("what?#", ["1.0.0"]),
    ...packageRecords("worn", ["1.0.0"]),
    { schema: "olm.deprecations", package: "worn", entries },
    ...MANY.flatMap((name) => packageRecords(name, upTo(step === 2 ? 2 : 1))),
  ];
}

const [FIRST, SERVED, HELD] = [0, 1, 2].map(recordsOf);
const OLD = packageRecords("old", ["1.0.0"]);
const INSTALLED = [
  clusterExtension("a", "a", { channels: ["fast"], installed: "1.2.0" }),
  clusterExtension("my-long", "long", { installed: "1.5.0", version: "<1.9.0" }),
  clusterExtension("my-many", "many-99", { installed: "1.0.0", version: "1.0.0" }),
  clusterExtension("my-worn", "worn"),
  ...installed("team", OLD, "old", "1.0.0", { source: "classic", installPlanApproval: "Manual" }),
];

describe.skipIf(!hasTools("chromium"))("the web page", () => {
  let browser, scene;
  const visit = (...args) => scene.visit(...args);

  beforeAll(async () => {
    browser = await launchBrowser();
    scene = await startScene(browser, INSTALLED);
    await scene.put("main", FIRST, { olm: {}, publish: { policy: "Automatic" } });
    await scene.put("main", SERVED, { olm: {}, publish: { policy: "Automatic" } });
    await scene.put("main", HELD);
    await scene.put("plain", packageRecords("a", upTo(3)), {});
    await scene.put("classic", OLD, { catalogSource: {} });
    await scene.put("classic", packageRecords("old", ["2.0.0"]), { catalogSource: {} });
  });
  afterAll(() => Promise.all([browser?.close(), scene?.server.stop("SIGKILL")]));

  test("without the extensions, only the held move has counts", async () => {
    const path = `/catalogs/main/history?from=${short(revisionOf(FIRST))}&to=${short(revisionOf(HELD))}`;
    const page = await visit(path, { token: "" });
    await page.getByText("The impact is not known here").waitFor();
    await page.getByLabel("Compare from").selectOption(revisionOf(SERVED));
    await page.getByText(/It affects \d extensions?, and harms 1/).waitFor();
    expect(await page.getByLabel("Compare from").locator("option").allInnerTexts()).toEqual([
      "Choose…",
      ...["held", "served", "earlier"].map((state) => expect.stringMatching(`^\\w{12}, ${state}, \\w+ \\d+, \\d{4}`)),
    ]);
  });

  test.each([
    ["main/packages/a?channel=stable&bundle=a.v1.0.0", "Applying", /bad: .*break the extension[^]*named a exists/],
    ["main/packages/long", "Applying", /warn: [^]*installed already, as my-long/],
    ["main/packages/many-1", "Applying", /good: .*create an extension[^]*Installs "many-1.v1.0.0"/],
    [`main/packages/many-1?revision=${revisionOf(HELD)}&bundle=many-1.v1.1.0`, "Applying", /bad: [^]*only the served/],
    ["plain/packages/a", "not offered", /warn: OLM is not offered this catalog/],
    ["main/packages/worn", "my-worn is not installed", /warn: [^]*Installs[^]*deprecated/],
    ["main/packages/a?channel=gone", "no channel", /warn: It has no channel "gone"/],
    ["main/packages/a?bundle=a.v9", "no bundle", /warn: This channel has no bundle "a.v9"/],
    ["classic/packages/old", "team/old runs", /manual approval/],
    [`main/review/${short(revisionOf(HELD))}`, "Why it is held", /harms 1 installed extension/],
    ["main/review/0123456789ab", "no such revision", /Review the newest proposal/],
  ])("%s tells the truth", async (path, words, expected) => {
    const page = await visit(`/catalogs/${path}`);
    expect(await noticeWith(page, words)).toMatch(expected);
    await page.context().close();
  });

  test("the manifest follows the channel until a version is chosen, and its lines are not wrapped", async () => {
    const page = await visit("/catalogs/main/packages/a?channel=stable", { width: 400 });
    const manifest = page.locator(".copyable pre");
    expect(await manifest.innerText()).not.toContain("version:");
    expect(await manifest.evaluate((pre) => getComputedStyle(pre).whiteSpace)).toBe("pre");
    await page.locator(".node", { hasText: "1.1.0" }).click();
    await expect.poll(() => manifest.innerText()).toContain("version: 1.1.0");
    expect(await isInView(page.locator(".node", { hasText: "1.1.0" }))).toBe(true);
  });

  test("a description comes after the graph, keeps its placeholders, and has no dead blue link", async () => {
    const page = await visit("/catalogs/main/packages/a");
    const text = page.getByText("Apply it in <namespace>.");
    const colourOf = (locator) => locator.evaluate((element) => getComputedStyle(element).color);
    expect(await colourOf(text.locator("a"))).toBe(await colourOf(text));
    expect((await page.locator("main h2").allInnerTexts()).slice(0, 3)).toEqual([
      "Upgrades in fast",
      "Install",
      "About",
    ]);
  });

  test("the graph opens on the planned path, lists its steps and can fit it", async () => {
    const page = await visit("/catalogs/main/packages/long", { width: 1280 });
    await page.getByText("1.5.0 → 1.6.0 → 1.7.0 → 1.8.0").waitFor();
    await page.locator(".frame").scrollIntoViewIfNeeded();
    expect(await isInView(page.locator(".node.installed"))).toBe(true);
    await page.getByRole("button", { name: "Fit the planned path" }).click();
    await page.reload();
    await page.locator(".fitted svg[viewBox]").waitFor();
    await page.getByText("1.5.0 → 1.6.0").waitFor();
    expect(await flawsOf(page)).toEqual([]);
  });

  test("a review lists what is installed first, and draws the removed channel of a harmed extension", async () => {
    const page = await visit("/catalogs/main/review");
    await page.getByRole("group", { name: "a, fast, Before" }).waitFor();
    await page.getByText("It has no channel fast.").waitFor();
    const rows = await page.locator(".bare summary").allInnerTexts();
    expect(rows.slice(0, 3).map((row) => /^\S+( Installed)?/.exec(row)[0])).toEqual([
      "a Installed",
      "many-99 Installed",
      "many-0",
    ]);
    await page.getByText("To approve this revision, commit these lines").waitFor();
  });

  test("a step that does harm is never said to change nothing", async ({ onTestFinished }) => {
    const bundles = temporaryDirectory();
    writeFiles(`${bundles}/kite/1.0.0`, bundleFiles("kite", "1.0.0", {}));
    writeFiles(`${bundles}/kite/1.1.0`, bundleFiles("kite", "1.1.0", { crds: [] }));
    const own = await startScene(
      browser,
      [clusterExtension("mine", "kite", { installed: "1.0.0" })],
      `--bundle-dir=${bundles}`,
    );
    onTestFinished(() => own.server.stop("SIGKILL"));
    for (const count of [1, 2])
      await own.put("main", packageRecords("kite", upTo(count)), { olm: {}, publish: { inspectBundles: true } });
    const page = await own.visit("/catalogs/main/review");
    expect(await page.locator(".harmed", { hasText: "CrdDeleted" }).innerText()).not.toContain("changes no schema");
  });

  test("a Subscription is in a review as an extension is", async () => {
    const page = await visit("/catalogs/classic/review");
    expect(await page.locator(".harmed").innerText()).toMatch(/team\/old\s+Stranded\s+Manual approval[^]*Is stranded/);
  });

  test("search puts first what is installed from each catalog, and finds a CRD's name, a group or an odd name", async () => {
    const page = await visit("/search");
    const tiles = async () => (await page.locator(".tile").allInnerTexts()).map((text) => text.replace(/\s+/g, " "));
    await expect.poll(async () => (await tiles()).map((text) => text.endsWith("Installed")).indexOf(false)).toBe(4);
    expect((await tiles()).filter((text) => /plain.*Installed/.test(text))).toEqual([]);
    for (const api of ["policies.a.example.com", "a.example.com"]) {
      await page.getByLabel("Provides the API").fill(api);
      await expect.poll(tiles).toContainEqual(expect.stringMatching(/ a 1.3.0 .*main/));
      expect((await tiles()).length).toBeLessThan(3);
    }
    await page.getByLabel("Provides the API").fill("");
    await page.getByLabel("Name or keyword").fill("what?#");
    await page.locator(".tile").click();
    await page.getByRole("heading", { name: "what?#" }).waitFor();
  });

  test.each([
    ["/search", ".tile", 48, (page) => page.locator(".tile").nth(60).click()],
    [
      "/catalogs/main/review",
      ".bare summary",
      25,
      (page) => page.getByRole("link", { name: "Catalogs" }).first().dispatchEvent("click", { button: 0 }),
    ],
  ])("Back to %s keeps the place and what more was shown, which has the focus", async (path, items, step, leave) => {
    const page = await visit(path);
    await page.locator(items).first().waitFor();
    await page.getByText("Loading…").first().waitFor({ state: "detached" });
    await page
      .getByRole("button", { name: /Show more/ })
      .first()
      .click();
    expect(
      await page
        .locator(items)
        .nth(step)
        .evaluate((item) => item === document.activeElement),
    ).toBe(true);
    await page
      .locator(items)
      .nth(step + 12)
      .scrollIntoViewIfNeeded();
    const top = await page.evaluate("scrollY");
    await leave(page);
    await expect.poll(() => page.evaluate("scrollY")).toBe(0);
    await page.goBack();
    await expect.poll(() => page.evaluate("scrollY")).toBe(top);
    expect([top > 500, await page.locator(items).count()]).toEqual([true, 2 * step]);
  });

  test("a rollback opens in view", async () => {
    const page = await visit("/catalogs/main/history", { width: 400 });
    await page.getByRole("link", { name: "Roll back…" }).click();
    expect(await isInView(page.getByRole("heading", { name: "Impact on installed extensions" }))).toBe(true);
  });

  test("what waits says until when, and a pinned catalog's review leads to Unpin", async () => {
    const [one, two] = [upTo(1), upTo(2)].map((versions) => packageRecords("z", versions));
    await scene.put("slow", one, {});
    await scene.put("slow", two, { publish: { minimumAge: "72h" } });
    const page = await visit("/");
    await page.getByText(/An update waits until \w{3}, \w{3} \d+/).waitFor();
    await scene.put("slow", two, { publish: { pinnedDigest: revisionOf(one), policy: "Manual" } });
    await page.getByRole("region", { name: "slow" }).getByRole("link", { name: "Review" }).click();
    await page.getByRole("link", { name: "Unpin…" }).click();
    await page.getByText("It will still need approval").waitFor();
  });

  test("a failing source is told on Review and History, as it is written", async () => {
    const source = { type: "http", http: { url: `${scene.server.url}/absent` } };
    await scene.put("slow", packageRecords("z", upTo(2)), { source, publish: { policy: "Manual" } });
    for (const screen of ["review", "history"]) {
      const notice = await noticeWith(await visit(`/catalogs/slow/${screen}`), "The source cannot be fetched");
      expect(notice).toMatch(/http:\/\/127.0.0.1:\d+\/absent.*404/);
    }
  });

  test("a server that hangs is said not to answer, and the page goes on when it does", async () => {
    const page = await visit("/search");
    await page.context().route("**/api/state", () => {});
    await page.reload();
    expect(await noticeWith(page, "does not answer")).toContain("Start it again");
    await page.context().unrouteAll({ behavior: "ignoreErrors" });
    await page.locator(".tile").first().waitFor();
  });

  test("a screen that was opened in an outage comes after a restart, with a word about the old token", async () => {
    const page = await visit("/");
    const history = page.getByRole("region", { name: "main" }).getByRole("link", { name: "History" });
    await history.waitFor();
    await scene.server.stop("SIGTERM");
    await history.click();
    await page.getByText("does not answer").first().waitFor();
    await scene.start();
    await page.getByRole("heading", { name: "History" }).waitFor();
    expect(await noticeWith(page, "token")).toMatch(/old or missing.*open the address that serve printed last/);
  });
});
