import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { chownSync, copyFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { build } from "esbuild";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it } from "vitest";
import { gitUnpacker } from "../../../src/unpack/sources/git/unpacker.ts";
import { temporaryDirectory } from "../../support/catalogs.ts";
import { createRepository, createSshKey, SSH_TOOLS, startSshGitServer } from "../../support/git-server.ts";
import { failureOf, fetchTree, sourceContext, treeOf } from "../../support/sources.ts";
import { hasTools } from "../../support/tools.ts";

const STRANGER = 1_000_740_000;
const git = gitUnpacker();

describe.skipIf(!hasTools(...SSH_TOOLS)).each([2, 0])("git over SSH with protocol %i", (protocol) => {
  let server, repository, secret, context, spec;

  beforeAll(async () => {
    server = await startSshGitServer({ protocol });
  });
  afterAll(() => server?.stop());

  beforeEach(() => {
    repository = createRepository();
    secret = { ...server.secret };
    context = sourceContext({ "Secret/key": secret });
    spec = { repository: server.urlOf(repository), ref: { branch: "main" }, directory: "top", authSecret: "key" };
  });
  afterEach(() => expect(readdirSync(context.scratch)).toEqual([]));

  const read = (changes) => fetchTree(git, { ...spec, ...changes }, context);

  it("reads a branch, an annotated tag and an old commit", async () => {
    const first = repository.commit({ "top/a.json": "1", other: randomBytes(100) });
    repository.commit({ "top/a.json": "2" });
    repository.git("tag", "--annotate", "--message=Release", "v2");
    repository.commit({ "top/a.json": "3" });
    expect(await read({ ref: { commit: first } })).toEqual({ "a.json": "1" });
    expect(await read({ ref: { tag: "v2" } })).toEqual({ "a.json": "2" });
    expect(await read()).toEqual({ "a.json": "3" });
    expect((await failureOf(read({ ref: { commit: "1".repeat(40) } }))).reason).toBe("NotFound");
  });

  it("never gives a newer commit for the one that was resolved", async () => {
    repository.commit({ "top/a.json": "1" });
    const exact = await git.resolve(spec, undefined, context);
    repository.commit({ "top/a.json": "2" });
    const reading = treeOf(git.entries(exact, context));
    const outcome = await reading.catch(({ reason, retry }) => ({ reason, retry }));
    expect(outcome).toEqual({ 2: { "a.json": "1" }, 0: { reason: "SourceChanged", retry: "withBackoff" } }[protocol]);
  });

  // What follows is about ssh itself, so one of git's protocols is enough.
  if (protocol === 0) return;

  it("takes a key with Windows line endings and no last newline", async () => {
    repository.commit({ "top/a.json": "1" });
    secret["ssh-privatekey"] = secret["ssh-privatekey"].trim().replaceAll("\n", "\r\n");
    expect(await read()).toEqual({ "a.json": "1" });
  });

  // Only root can become another user.
  it.runIf(process.getuid() === 0)("works for a user who has no passwd entry, as in a pod", async () => {
    repository.commit({ "top/a.json": "1" });
    const home = temporaryDirectory();
    chownSync(home, STRANGER, STRANGER);
    const contents = `
      import { gitUnpacker } from "./src/unpack/sources/git/unpacker.ts";
      const read = async () => new Map(Object.entries(${JSON.stringify(secret)}));
      const context = { env: process.env, read, scratch: ".", signal: new AbortController().signal };
      const git = gitUnpacker();
      const exact = await git.resolve(${JSON.stringify(spec)}, undefined, context);
      for await (const { path } of git.entries(exact, context)) console.log(path);`;
    const outfile = join(home, "job.mjs");
    await build({ stdin: { contents, resolveDir: "." }, outfile, bundle: true, platform: "node", format: "esm" });
    // Node's own folder may be closed to strangers.
    copyFileSync(process.execPath, join(home, "node"));
    const options = { cwd: home, uid: STRANGER, gid: STRANGER, env: { PATH: process.env.PATH } };
    expect((await promisify(execFile)(join(home, "node"), [outfile], options)).stdout).toBe("a.json\n");
  });

  const knownAs = (key) => `${secret.known_hosts.split(" ")[0]} ${key.publicKey}`;

  it.each([
    ["no known hosts", () => ({ known_hosts: "" }), "Unauthorized", 'Secret "key" has no known_hosts'],
    ["no key", () => ({ "ssh-privatekey": "" }), "Unauthorized", 'Secret "key" has no ssh-privatekey'],
    [
      "an unknown host",
      () => ({ known_hosts: `git.example ${createSshKey().publicKey}` }),
      "UntrustedCertificate",
      "is unknown",
    ],
    [
      "another host key",
      () => ({ known_hosts: knownAs(createSshKey()) }),
      "UntrustedCertificate",
      "is not the known one",
    ],
    [
      "a refused key",
      () => ({ "ssh-privatekey": createSshKey().privateKey }),
      "Unauthorized",
      'refused the key in Secret "key"',
    ],
    ["a damaged key", () => ({ "ssh-privatekey": "words" }), "Unauthorized", "is not a private key"],
    [
      "a locked key",
      () => ({ "ssh-privatekey": createSshKey({ passphrase: "locked" }).privateKey }),
      "Unauthorized",
      "passphrase",
    ],
  ])("names %s", async (_, changes, reason, words) => {
    Object.assign(secret, changes());
    expect(await failureOf(read())).toMatchObject({ reason, message: expect.stringContaining(words) });
  });

  it("names a missing repository, and asks for a Secret where there is none", async () => {
    expect((await failureOf(read({ repository: `${spec.repository}-gone` }))).reason).toBe("NotFound");
    expect((await failureOf(read({ authSecret: undefined }))).message).toContain("a Secret that authSecret names");
  });
});
