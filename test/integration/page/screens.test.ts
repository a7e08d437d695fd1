// The page as `serve` shows it, on a catalog whose every text is hostile.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { flawsOf, launchBrowser, openPage } from "../../support/browser.ts";
import { canonicalLines, packageRecords, temporaryDirectory } from "../../support/catalogs.ts";
import { clusterExtension } from "../../support/olm.ts";
import { revisionOf } from "../../support/plugin.ts";
import { startServe } from "../../support/process.ts";
import { hasTools } from "../../support/tools.ts";

const HOSTILE = `<img src=x onerror=alert(1)><script>alert(1)</script>`;
const SVG = '<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"><script>alert(1)</script></svg>';

function recordsWith(versions) {
  const [own, channel, ...bundles] = packageRecords("a", versions);
  const metadata = {
    displayName: `Alpha ${HOSTILE}`,
    description: `# About\n\n**bold** ${HOSTILE} [bad](javascript:alert(1)) [good](https://docs.example) ![pixel](https://tracker.example/p.png)`,
    provider: { name: HOSTILE },
    links: [
      { name: "trap", url: "javascript:alert(1)" },
      { name: "Manual", url: "https://manual.example" },
    ],
    annotations: { categories: "Storage" },
  };
  for (const { properties } of bundles) properties.push({ type: "olm.csv.metadata", value: metadata });
  Object.assign(channel.entries.at(-1), { skipRange: "<1.1.0", skips: ["a.v1.1.0"] });
  const entries = [{ reference: { schema: "olm.bundle", name: "a.v1.0.0" }, message: HOSTILE }];
  const icon = { base64data: btoa(SVG), mediatype: "image/svg+xml" };
  const long = packageRecords(
    "long",
    Array.from({ length: 300 }, (_, minor) => `1.${minor}.0`),
  );
  for (const [minor, entry] of long[1].entries.entries()) entry.skipRange = `<1.${minor}.0`;
  const many = Array.from({ length: 2000 }, (_, i) => packageRecords(`many-${i}`)).flat();
  return [
    { ...own, icon },
    channel,
    ...bundles,
    { schema: "olm.deprecations", package: "a", entries },
    ...long,
    ...many,
  ];
}

const FIRST = ["1.0.0", "1.1.0", "1.2.0", "1.3.0"];
const STATES = [FIRST, [...FIRST, "1.4.0"], ["1.0.0", "1.1.0", "1.2.0", "2.0.0"]].map(recordsWith);

describe.skipIf(!hasTools("chromium"))("the web page", () => {
  let browser, server, address, update;
  const visit = async (path) => {
    const page = await openPage(browser, address);
    await page.goto(`${server.url}/ui${path}`);
    return page;
  };

  beforeAll(async () => {
    const file = join(temporaryDirectory(), "manifests.yaml");
    update = (records, policy) => {
      const spec = {
        source: { type: "configMaps", configMaps: [{ name: "m" }] },
        olm: {},
        validation: "Lenient",
        publish: { policy, inspectBundles: false },
      };
      const objects = [
        { apiVersion: "catalogd.operatorframework.io/v1beta1", kind: "Catalog", metadata: { name: "main" }, spec },
        { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "m" }, data: { "c.json": canonicalLines(records) } },
        clusterExtension("my-a", "a", { version: "1.3.x", installed: "1.2.0" }),
      ];
      writeFileSync(file, objects.map((object) => JSON.stringify(object)).join("\n---\n"));
    };
    update(STATES[0]);
    [browser, server] = await Promise.all([launchBrowser(), startServe(["-f", file])]);
    address = await server.until(() => /http\S+\/ui\/\S*/.exec(server.stderr)?.[0]);
    await server.until(async () => (await server.status("main")).revision);
    update(STATES[1]);
    await server.until(async () => (await server.status("main")).history);
  });

  afterAll(() => Promise.all([browser?.close(), server?.stop()]));

  test("Catalogs is small, asks no other host, and follows a change without a reload", async () => {
    const page = await openPage(browser, address);
    await page.getByRole("region", { name: "main" }).getByText("Ready").waitFor();
    const sizes = await page.evaluate("performance.getEntries().map((entry) => entry.decodedBodySize ?? 0)");
    expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(300_000);
    update(STATES[2], "Guarded");
    await page.getByText("An update is held, and would harm 1 extension").waitFor();
    expect(await flawsOf(page)).toEqual([]);
    expect(
      page.seen.map((it) => it.url()).filter((url) => !url.startsWith(server.url) || url.endsWith("/all")),
    ).toEqual([]);
    const policy = (await fetch(`${server.url}/ui/`)).headers.get("content-security-policy");
    expect(policy).toMatch(/script-src 'self';.*frame-ancestors 'none'/);
  });

  test("Search narrows as one types, by keyboard alone, and survives a reload and Back", async () => {
    const page = await visit("/search");
    await page.getByText("2002 packages").waitFor();
    expect(await flawsOf(page)).toEqual([]);
    await page.getByLabel("Category").selectOption("Storage");
    await page.getByLabel("Provides the API").fill("widget.a.");
    await page.getByLabel("Name or keyword").pressSequentially("alpha");
    await page.reload();
    await page.getByText("1 package", { exact: true }).waitFor();
    const tile = page.locator(".tile");
    expect(await tile.innerText()).toMatch(/<script>alert[^]*Installed/);
    await tile.focus();
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: "Upgrades in stable" }).waitFor();
    await page.goBack();
    expect(await page.getByLabel("Name or keyword").inputValue()).toBe("alpha");
  });

  test("Package shows hostile text as text, three kinds of edge, and the planned path", async () => {
    const page = await visit("/catalogs/main/packages/a?bundle=a.v1.0.0");
    await page.locator(".frame .edge.planned").waitFor({ state: "attached" });
    await page.locator(".markdown strong").waitFor();
    // Chromium also reports a handler in the inert document that the sanitiser parses, so the page itself is looked at.
    expect(await page.locator("main [onerror], main script").count()).toBe(0);
    page.faults.splice(0, Infinity, ...page.faults.filter((fault) => !fault.includes("inline event handler")));
    expect(await flawsOf(page)).toEqual([]);
    const hrefs = await page.locator("main a:not([href^='/ui'])").evaluateAll((links) => links.map(({ href }) => href));
    expect(hrefs.filter(Boolean)).toEqual(["https://manual.example/", "https://docs.example/"]);
    expect(
      await page.locator("main img").evaluateAll((images) => images.map(({ src }) => src.split("/").at(-1))),
    ).toEqual(["icon"]);
    const counts = await Promise.all(
      ["replaces", "skips", "skipRange"].map((kind) => page.locator(`.frame .${kind}`).count()),
    );
    expect(counts).toEqual([4, 1, 1]);
    expect(await page.locator(".node").allTextContents()).toEqual([
      "1.4.0 head",
      "1.3.0",
      "1.2.0 installed",
      "1.1.0",
      "1.0.0 deprecated",
    ]);
    expect(await page.locator(".copyable pre").innerText()).toMatch(/kind: ClusterExtension[^]*version: 1.0.0/);

    await page.goto(await page.locator("main img").getAttribute("src"));
    expect(page.faults).toEqual([]);
  });

  test("a graph of 300 versions draws one way on for each, and all of the chosen one's", async () => {
    const page = await visit("/catalogs/main/packages/long");
    await page.locator(".node", { hasText: "1.296.0" }).click();
    await page.waitForURL(/bundle=long.v1.296.0/);
    await expect.poll(() => page.locator(".frame .edge").count()).toBe(299 + 2);
  });

  test("Review shows the harm first, both graphs and the new images, and offers only the lines to commit", async () => {
    const page = await visit("/catalogs/main/review");
    await page.locator(".node.new").waitFor();
    await page.locator(".node.removed").first().waitFor();
    const text = await page.locator("main").innerText();
    expect(text).toMatch(
      /Why it is held[^]*my-a\s+Unresolvable[^]*Changes by package[^]*New images[^]*registry.example\/a\/bundle[^]*Findings/,
    );
    expect(text).toContain(`approvedDigest: ${revisionOf(STATES[2])}`);
    expect([await page.getByRole("button", { name: /Approve/ }).count(), await flawsOf(page)]).toEqual([0, []]);
  });

  test("without the token, Review has the counts and no name", async () => {
    const page = await openPage(browser, `${server.url}/ui/catalogs/main/review`);
    await page.getByText("It affects 1 extension, and harms 1").waitFor();
    expect([await flawsOf(page), await page.content()]).toEqual([[], expect.not.stringContaining("my-a")]);
  });

  test("History compares two revisions, and shows a rollback's lines", async () => {
    const page = await visit("/catalogs/main/history");
    await page.getByRole("link", { name: "Roll back…" }).click();
    await page.getByText(`pinnedDigest: ${revisionOf(STATES[0])}`).waitFor();
    expect(await flawsOf(page)).toEqual([]);
    await page.goBack();
    await page.getByLabel("Compare from").selectOption(revisionOf(STATES[1]));
    await page.getByRole("combobox", { name: "To", exact: true }).selectOption(revisionOf(STATES[2]));
    await page.getByText("Unresolvable").waitFor();
    expect(await flawsOf(page)).toEqual([]);
  });

  test("what is missing says what to do", async () => {
    const page = await visit("/catalogs/gone/history");
    expect(await page.getByRole("status").filter({ hasText: "gone" }).innerText()).toContain(
      "Choose one of the catalogs",
    );
    await server.stop();
    expect(await page.getByRole("alert").innerText()).toContain("Start it again");
  });
});
