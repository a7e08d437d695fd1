import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { generateCatalog, temporaryDirectory } from "../../support/catalogs.ts";
import { createCertificate } from "../../support/certificate.ts";
import { startRegistry } from "../../support/registry.ts";
import { hasTools } from "../../support/tools.ts";
import { freePort } from "../../support/wait.ts";

const CLI = join(import.meta.dirname, "../../../dist/cli.js");

describe.skipIf(!hasTools("docker-registry", "htpasswd"))("unpack, from a private registry", () => {
  let registry;
  let tls;
  let expected;
  beforeAll(async () => {
    tls = await createCertificate(["127.0.0.1"]);
    registry = await startRegistry({ password: "secret", tls });
    const directory = temporaryDirectory();
    expected = generateCatalog(directory).sha256;
    const stale = { "configs/old/broken.json": "{", "configs/gone.json": "{", "etc/motd": "not a catalog" };
    const hide = { "configs/old/.wh..wh..opq": "", "configs/.wh.gone.json": "" };
    await registry.push("catalog:v1", { layers: [stale, hide], directory });
  });
  afterAll(() => registry.stop());

  /** Runs in a home of its own that holds `files`, and gives the SHA-256 of the output. */
  async function unpack(args, files, env) {
    const home = temporaryDirectory();
    for (const [name, content] of Object.entries({ "ca.pem": tls.ca, ...files })) {
      mkdirSync(dirname(join(home, name)), { recursive: true });
      writeFileSync(join(home, name), content, { mode: 0o700 });
    }
    const options = { cwd: home, env: { HOME: home, PATH: home, ...env } };
    const { stdout } = await promisify(execFile)(process.execPath, [CLI, "unpack", ...args], options);
    return createHash("sha256").update(stdout).digest("hex");
  }
  const image = () => `${registry.host}/catalog:v1`;

  test("uses --auth-file, --ca-file and --registries-conf", async () => {
    const home = `127.0.0.1:${await freePort()}`;
    const conf = `[[registry]]\nlocation = "${home}"\nmirror = [{location = "${registry.host}"}]`;
    const flags = ["--auth-file", "auth", "--ca-file", "ca.pem", "--registries-conf", "conf"];
    expect(await unpack([`${home}/catalog:v1`, ...flags], { auth: registry.dockerConfig, conf })).toBe(expected);
  });

  test("uses Docker's own file and the system's roots", async () => {
    const files = { ".docker/config.json": registry.dockerConfig };
    expect(await unpack([image()], files, { SSL_CERT_FILE: "ca.pem" })).toBe(expected);
  });

  test("runs a --credential-helper", async () => {
    const files = { "docker-credential-test": `#!/bin/sh\necho '{"Username":"user","Secret":"secret"}'` };
    const flags = ["--ca-file", "ca.pem", "--credential-helper", `${registry.host}=test`];
    expect(await unpack([image(), ...flags], files)).toBe(expected);
  });

  test("exits 1 without credentials, and says how to give some", async () => {
    await expect(unpack([image(), "--ca-file", "ca.pem"])).rejects.toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining("--auth-file"),
    });
  });
});
