import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runPlugin } from "../../../src/kube/config/exec.ts";
import { temporaryDirectory } from "../../support/catalogs.ts";

const HEAD = "apiVersion: kubectl.config.k8s.io/v1beta1\nkind: Preference\n";
const DENY = `${HEAD}credentialPluginPolicy: DenyAll\n`;
const allowing = (entry) => `${HEAD}credentialPluginPolicy: Allowlist\ncredentialPluginAllowlist: [{${entry}}]\n`;

/** A home with that kuberc, and a plugin `login` in `bin`, which is on PATH, and in `other`. Each answers with its folder. */
function homeWith(kuberc) {
  const home = temporaryDirectory();
  for (const folder of [".kube", "bin", "other"]) mkdirSync(join(home, folder));
  for (const folder of ["bin", "other"]) {
    const script = `#!/bin/sh\n: > ${home}/ran\necho '{"status":{"token":"${folder}"}}'\n`;
    writeFileSync(join(home, folder, "login"), script, { mode: 0o700 });
  }
  writeFileSync(join(home, ".kube/kuberc"), typeof kuberc === "string" ? kuberc.replace("HOME", home) : kuberc);
  const run = async (exec, env) => {
    const entry = { apiVersion: "client.authentication.k8s.io/v1", command: "login", ...exec };
    return (await runPlugin(entry, {}, { HOME: home, PATH: join(home, "bin"), ...env })).authorization;
  };
  return { home, run, hasRun: () => existsSync(join(home, "ran")) };
}

test.each([
  ["nothing", ""],
  ["only comments", "# Nothing yet.\n"],
  ["no policy", `${HEAD}aliases: []\n`],
  ["the version from before policies", "apiVersion: kubectl.config.k8s.io/v1alpha1\nkind: Preference\n"],
  ["AllowAll", `${HEAD}credentialPluginPolicy: AllowAll\n`],
  ["the plugin's name", allowing("command: login")],
  ["the plugin's path, in the older field", allowing("name: HOME/bin/login")],
])("a plugin runs under a kuberc with %s", async (_, kuberc) => {
  expect(await homeWith(kuberc).run()).toBe("Bearer bin");
});

test.each([
  ["DenyAll", DENY, "DenyAll"],
  ["DenyAll in UTF-16", Buffer.from(`\ufeff${DENY}`, "utf16le"), "DenyAll"],
  ["DenyAll in a second document", `apiVersion: kubectl.config.k8s.io/v9\nkind: Preference\n---\n${DENY}`, "DenyAll"],
  ["another plugin of that name", allowing("command: HOME/other/login"), "not permitted"],
  ["a misspelt policy", `${HEAD}credentialPluginPolicy: Denyall\n`, "unknown plugin policy"],
  ["a list and no policy", `${HEAD}credentialPluginAllowlist: [{command: login}]\n`, "allowlist is set"],
  ["broken YAML", `${DENY}aliases: [`, ".kube/kuberc:"],
])("no plugin runs under a kuberc with %s", async (_, kuberc, message) => {
  const { run, hasRun } = homeWith(kuberc);
  await expect(run()).rejects.toThrow(message);
  expect(hasRun()).toBe(false);
});

test("a kubeconfig's own PATH does not choose what an allowed name runs", async () => {
  const { home, run } = homeWith(allowing("command: login"));
  expect(await run({ env: [{ name: "PATH", value: join(home, "other") }] })).toBe("Bearer bin");
});

test("KUBERC names another file, which must exist, or turns it off", async () => {
  const { home, run } = homeWith(DENY);
  const KUBERC = join(home, "named");
  await expect(run({}, { KUBERC })).rejects.toThrow(KUBERC);
  writeFileSync(KUBERC, HEAD);
  for (const env of [{ KUBERC }, { KUBERC: "off" }, { KUBECTL_KUBERC: "false" }]) {
    expect(await run({}, env)).toBe("Bearer bin");
  }
});
