// `serve` on manifests that a test rewrites, and its page.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { openPage } from "../../support/browser.ts";
import { canonicalLines, temporaryDirectory } from "../../support/catalogs.ts";
import { revisionOf } from "../../support/plugin.ts";
import { startServe } from "../../support/process.ts";
import { freePort } from "../../support/wait.ts";

/** `installed` are the ClusterExtensions, Subscriptions and CSVs. */
export async function startScene(browser, installed, ...flags) {
  const [file, dataDir, port] = [join(temporaryDirectory(), "manifests.yaml"), temporaryDirectory(), await freePort()];
  const catalogs = new Map();
  const write = () =>
    writeFileSync(
      file,
      [...installed, ...catalogs.values()]
        .flat()
        .map((it) => JSON.stringify(it))
        .join("\n---\n"),
    );
  write();
  const scene = {
    async start() {
      scene.server = await startServe(["-f", file, `--data-dir=${dataDir}`, `--listen=127.0.0.1:${port}`, ...flags]);
      scene.token = await scene.server.until(() => /\?token=(\S+)/.exec(scene.server.stderr)?.[1]);
    },

    /** Declares a Catalog, and waits until it serves or holds those records. */
    async put(name, records, { publish, ...spec } = { olm: {} }) {
      const source = { type: "configMaps", configMaps: [{ name }] };
      const whole = { source, validation: "Lenient", ...spec, publish: { inspectBundles: false, ...publish } };
      catalogs.set(name, [
        { apiVersion: "catalogd.operatorframework.io/v1beta1", kind: "Catalog", metadata: { name }, spec: whole },
        { apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data: { "c.json": canonicalLines(records) } },
      ]);
      write();
      await scene.server.until(async () => {
        const { revision, proposed } = (await scene.server.status(name)) ?? {};
        return [revision?.digest, proposed?.digest].includes(revisionOf(records));
      });
    },

    async visit(path, { token = scene.token, width = 1280 } = {}) {
      const address = new URL(`/ui${path}`, scene.server.url);
      if (token) address.searchParams.set("token", token);
      return openPage(browser, address.href, { viewport: { width, height: 800 } });
    },
  };
  await scene.start();
  return scene;
}

/** The text and the tone of the notice that has these words. */
export async function noticeWith(page, words) {
  const notice = page.locator(".notice", { hasText: words }).first();
  return `${await notice.getAttribute("class")}: ${await notice.innerText()}`;
}

export const isInView = (locator) =>
  locator.evaluate(
    (element) =>
      new Promise((resolve) =>
        new IntersectionObserver(([seen]) => resolve(seen.intersectionRatio > 0.9)).observe(element),
      ),
  );
