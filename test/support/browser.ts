// A real Chromium, which can reach only loopback.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { chromium } from "playwright-core";
import { toolPath } from "./tools.ts";

const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

export function launchBrowser() {
  const args = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  return chromium.launch({ executablePath: toolPath("chromium"), args });
}

/** A page that notes its `requests`, and as `faults` each uncaught error, dialog and breach of its policy. */
export async function openPage(browser, address, options) {
  const page = await (await browser.newContext(options)).newPage();
  const [requests, faults] = [[], []];
  page.on("request", (request) => requests.push(request));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => void dialog.dismiss(faults.push("a dialog opened")));
  page.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
  await page.goto(address);
  return Object.assign(page, { seen: requests, faults });
}

/** Once all is loaded: what axe finds in the light and the dark, and whether 400 px are too few. */
export async function flawsOf(page) {
  await page.locator("main h1").first().waitFor();
  await page.getByText("Loading…").first().waitFor({ state: "detached" });
  await page.evaluate(AXE);
  const flaws = [];
  for (const [colorScheme, width] of Object.entries({ dark: 400, light: 1200 })) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    const { violations } = await page.evaluate("axe.run({ preload: false })");
    flaws.push(...violations.map(({ id, nodes }) => `${colorScheme}: ${id} at ${nodes[0].html}`));
    if ((await page.evaluate("document.documentElement.scrollWidth")) > width) flaws.push(`too wide for ${width} px`);
  }
  return [...flaws, ...page.faults];
}
