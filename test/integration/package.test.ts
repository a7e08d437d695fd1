import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { root } from "../../scripts/run.js";
import { launchBrowser, openPage } from "../support/browser.ts";
import { generateCatalog, sha256, temporaryDirectory } from "../support/catalogs.ts";
import { copyCheckout } from "../support/checkout.ts";
import { startRegistry } from "../support/registry.ts";
import { hasTools, toolPath } from "../support/tools.ts";
import { freePort, waitFor } from "../support/wait.ts";

const CONSUMER = `
  import { CatalogClient } from "catalog-unpacker/client";

  const [url, catalog] = process.argv.slice(2);
  const client = new CatalogClient({ url });
  const status = await client.status(catalog);
  // @ts-expect-error Compiles only while the types are real ones, and not any.
  status.phase satisfies number;
  console.log(...(await client.packages(catalog)).map(({ name }) => name));
`;

const execute = promisify(execFile);
const isServed = ({ status }) => status.revision !== undefined;

/** A user's shell: `node` is the given one, and nothing is left of the npm that runs these tests. */
function shellWith(node, ...directories) {
  const bin = temporaryDirectory();
  symlinkSync(realpathSync(node), join(bin, "node"));
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("npm_"));
  return { ...Object.fromEntries(inherited), PATH: [bin, ...directories, process.env.PATH].join(delimiter) };
}

async function pack(folder, ...flags) {
  const options = { cwd: temporaryDirectory(), env: shellWith(process.execPath) };
  return join(options.cwd, (await execute("npm", ["pack", "--silent", ...flags, folder], options)).stdout.trim());
}

describe.skipIf(!hasTools("docker-registry", "git", "npm", "chromium"))("the package", () => {
  const sources = {};
  const overrides = {};
  let registry;
  let image;
  let expected;

  beforeAll(async () => {
    const checkout = copyCheckout();
    sources["npm pack"] = await pack(checkout);
    sources["a git URL"] = `git+file://${checkout}`;
    // `npm ci` caches tarballs but no lists of versions, so npm cannot resolve a range offline.
    const { packages } = JSON.parse(readFileSync(join(root, "package-lock.json"), "utf8"));
    for (const [path, { dev, version }] of Object.entries(packages)) {
      if (dev || !path || !existsSync(join(root, path))) continue;
      const tarball = join(temporaryDirectory(), "package.tgz");
      await execute("tar", [
        "-czf",
        tarball,
        "--exclude=node_modules",
        "--transform=s/^./package/",
        "-C",
        join(root, path),
        ".",
      ]);
      overrides[`${path.split("node_modules/").at(-1)}@${version}`] = `file:${tarball}`;
    }
    // The checkout holds an older undici than @kubernetes/client-node asks for. The package loads neither.
    overrides.undici = overrides[`undici@${packages["node_modules/undici"].version}`];
    delete overrides[`undici@${packages["node_modules/undici"].version}`];

    const directory = temporaryDirectory();
    expected = generateCatalog(directory, { format: "yaml" });
    registry = await startRegistry();
    await registry.push("catalog:v1", { directory });
    image = `${registry.host}/catalog:v1`;
  });
  afterAll(() => registry?.stop());

  const installs = [
    { source: "a git URL", node: "the Node in use", find: () => process.execPath, skip: false },
    { source: "npm pack", node: "Node 24", find: () => toolPath("node24"), skip: !hasTools("node24") },
  ];

  for (const { source, node, find, skip } of installs) {
    describe.skipIf(skip)(`installed from ${source} on ${node}`, () => {
      let options;
      const run = async (command, ...args) => (await execute(command, args, options)).stdout;

      beforeAll(async () => {
        const cwd = temporaryDirectory();
        options = { cwd, env: shellWith(find(), join(cwd, "node_modules", ".bin")) };
        writeFileSync(join(cwd, "package.json"), JSON.stringify({ type: "module", overrides }));
        // What a build needs is in the cache that installing this checkout filled.
        await run("npm", "install", "--offline", sources[source]);
      });

      test.each(["catalog-unpacker", "kubectl-catalog"])("%s unpacks an image", async (command) => {
        expect(sha256(await run(command, "unpack", image, "--plain-http"))).toBe(expected.sha256);
      });

      test("serve serves an image to the web page, and to a TypeScript program with the client", async () => {
        const address = `127.0.0.1:${await freePort()}`;
        const args = ["serve", image, "--plain-http", "--listen", address];
        const server = spawn("catalog-unpacker", args, { ...options, stdio: "ignore" });
        const exited = once(server, "exit");
        onTestFinished(() => server.kill() && exited);
        const read = async (path) => (await fetch(`http://${address}${path}`)).text();
        const { name } = await waitFor(async () => JSON.parse(await read("/catalogs")).catalogs.find(isServed));
        expect(sha256(await read(`/catalogs/${name}/api/v1/all`))).toBe(expected.sha256);

        const browser = await launchBrowser();
        onTestFinished(() => browser.close());
        const page = await openPage(browser, `http://${address}/ui/search`);
        await page.getByRole("link", { name: "operator-0002" }).first().waitFor();
        expect(page.faults).toEqual([]);

        writeFileSync(join(options.cwd, "consumer.ts"), CONSUMER);
        const types = ["--types", "node", "--typeRoots", join(root, "node_modules", "@types")];
        await run(
          join(root, "node_modules", ".bin", "tsc"),
          "--strict",
          "--module",
          "nodenext",
          ...types,
          "consumer.ts",
        );
        const packages = await run("node", "consumer.js", `http://${address}`, name);
        expect(packages).toBe("operator-0000 operator-0001 operator-0002\n");
      });
    });
  }
});
