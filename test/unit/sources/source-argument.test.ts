import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { Command } from "commander";
import { describe, expect, it } from "vitest";
import { readFileReference } from "../../../src/unpack/file-reference.ts";
import { openSource } from "../../../src/cli/read-source.ts";
import { parseSource } from "../../../src/cli/flags/source-argument.ts";
import { addSourceFlags, installFrom } from "../../../src/cli/flags/source.ts";
import { UsageError } from "../../../src/cli/usage-error.ts";
import { DEFAULT_LIMITS } from "../../../src/fbc/limits.ts";
import { temporaryDirectory } from "../../support/catalogs.ts";
import { createRepository, startHttpsGitServer } from "../../support/git-server.ts";
import { treeOf } from "../../support/sources.ts";

const COMMIT = "ab".repeat(20);

function flagsOf(...args) {
  const command = addSourceFlags(new Command().exitOverride().configureOutput({ writeErr() {} }));
  return command.parse(args, { from: "user" }).opts();
}

describe("a SOURCE", () => {
  it.each([
    ["examples/catalog", "local", { path: resolve("examples/catalog") }],
    ["localhost:5000/catalog:v1", "image", { ref: "localhost:5000/catalog:v1", plainHTTP: true }],
    ["https://files.example/a.tgz", "http", { url: "https://files.example/a.tgz" }],
    ["git+https://git.example/a", "git", { repository: "https://git.example/a", ref: {} }],
    ["git+git@git.example:a#v1", "git", { repository: "git@git.example:a", ref: { branch: "v1", tag: "v1" } }],
    [`git+ssh://git.example/a#${COMMIT}`, "git", { repository: "ssh://git.example/a", ref: { commit: COMMIT } }],
  ])("%s is of the type %s", (argument, type, member) => {
    const source = parseSource(argument, flagsOf("--directory", "top", "--plain-http"));
    expect(source).toStrictEqual({ type, [type]: { ...member, directory: "top" } });
  });

  it.each(["exmples/catalog", "catalog.d/team", "team/catalog:v1", "./registry.example/a:v1", "package.json/a:v1"])(
    "%s is a missing path, never an image",
    (argument) => expect(() => parseSource(argument, {})).toThrow(`${argument} does not exist; a SOURCE is`),
  );

  it.each([
    "",
    "ssh://git.example/a",
    "git+file:///srv/a",
    "git+https://git.example/a#",
    "git+https://git.example/a#--force",
    "git+https://me:hush@git.example/a",
    "https://me:hush@files.example/a",
  ])("%j is a wrong call, and no password is repeated", (argument) => {
    expect(() => parseSource(argument, {})).toThrow(UsageError);
    expect(() => parseSource(argument, {})).toThrow(/^(?!.*hush)/);
  });

  it("is opened with the CA of --ca-file", async ({ onTestFinished }) => {
    const [server, repository, scratch] = [await startHttpsGitServer(), createRepository(), temporaryDirectory()];
    onTestFinished(() => server.stop());
    repository.commit({ "a.json": "1" });
    repository.git("tag", "v1");
    repository.commit({ "a.json": "2" });
    const caFile = join(scratch, "ca.pem");
    writeFileSync(caFile, server.ca);
    const settings = { limits: DEFAULT_LIMITS, scratch, signal: new AbortController().signal };
    const entries = await openSource(`git+${server.urlOf(repository)}#v1`, flagsOf("--ca-file", caFile), settings);
    expect(await treeOf(entries)).toEqual({ "a.json": "1" });
  });
});

describe("the flags of a SOURCE", () => {
  it("fall back on those of podman's and Docker's auth files that exist", () => {
    const HOME = temporaryDirectory();
    const files = [join(HOME, ".config/containers/auth.json"), join(HOME, ".docker/config.json")];
    for (const file of files) {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, "{}");
    }
    const namesOf = (options) =>
      installFrom(options, DEFAULT_LIMITS, { HOME, XDG_RUNTIME_DIR: HOME }).pullSecrets.map(({ name }) => name);
    expect(namesOf({})).toEqual(files);
    expect(namesOf(flagsOf("--auth-file", files[1]))).toEqual([files[1]]);
  });

  it.each(["--auth-file", "--ca-file", "--registries-conf"])("refuse a missing file for %s", (flag) => {
    expect(() => installFrom(flagsOf(flag, "gone"), DEFAULT_LIMITS, {})).toThrow(
      `${flag} names gone, which does not exist`,
    );
  });

  it("collect credential helpers, whose names cannot be paths", () => {
    const flags = flagsOf("--credential-helper", "*.a.example=one", "--credential-helper", "b.example=two");
    expect(installFrom(flags, DEFAULT_LIMITS, {}).credentialHelpers).toEqual({
      "*.a.example": "one",
      "b.example": "two",
    });
    expect(() => flagsOf("--credential-helper", "a.example=../one")).toThrow("HOSTPATTERN=NAME");
  });

  it("name a file that cannot be read", async () => {
    await expect(readFileReference({ kind: "File", name: "examples" })).rejects.toThrow(
      "cannot read examples (EISDIR)",
    );
    expect(await readFileReference({ kind: "File", name: "gone" })).toBeUndefined();
  });
});
