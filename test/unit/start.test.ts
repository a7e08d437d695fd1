import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { generateCatalog, temporaryDirectory } from "../support/catalogs.ts";
import { copyCheckout } from "../support/checkout.ts";
import { freePort, waitFor } from "../support/wait.ts";

let checkout;
beforeAll(() => {
  checkout = copyCheckout();
});

/** Runs what `npm start -- ARGS` runs when it is typed in `cwd`, and gives the catalogs once `isDone` accepts them. */
async function start(args, cwd, isDone = ({ length }) => length > 0) {
  const address = `127.0.0.1:${await freePort()}`;
  const options = { cwd: checkout, env: { ...process.env, INIT_CWD: cwd }, stdio: "ignore" };
  const server = spawn(process.execPath, ["scripts/start.js", "--listen", address, ...args], options);
  const exited = once(server, "exit");
  onTestFinished(() => server.kill() && exited);
  const get = async (path) => (await fetch(`http://${address}${path}`)).json();
  return waitFor(async () => {
    const { catalogs } = await get("/catalogs");
    return isDone(catalogs) && catalogs.every(({ status }) => status.revision) && catalogs;
  });
}

test("npm start with flags alone builds and serves the examples, with an update that is held for its harm", async () => {
  const catalogs = await start(
    [],
    temporaryDirectory(),
    ([, team]) => team?.status.proposed?.impact?.verdict === "Harmful",
  );
  expect(catalogs).toMatchObject([
    { status: { revision: { packages: 2, findings: 0 } } },
    { status: { proposed: { reason: "AwaitingApproval", impact: { affected: 2, harmed: 2 } } } },
  ]);
});

test("npm start serves only the source that it is given, relative to where it was typed", async () => {
  const cwd = temporaryDirectory();
  const { sha256 } = generateCatalog(join(cwd, "mine"));
  expect(await start(["./mine"], cwd)).toMatchObject([{ status: { revision: { digest: `sha256:${sha256}` } } }]);
});

test("npm start with manifests leaves the example out", async () => {
  const cwd = temporaryDirectory();
  writeFileSync(join(cwd, "none.yaml"), "");
  expect(await start(["-f", "none.yaml"], cwd, Array.isArray)).toEqual([]);
});
