import { unpack } from "../../support/pipeline.ts";
import { randomBytes } from "node:crypto";
import { readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { afterEach, beforeEach, describe, expect, it, onTestFinished } from "vitest";
import { gitUnpacker } from "../../../src/unpack/sources/git/unpacker.ts";
import { temporaryDirectory } from "../../support/catalogs.ts";
import { createRepository, startHttpsGitServer } from "../../support/git-server.ts";
import { failureOf, fetchTree, sourceContext, startWebServer, treeOf } from "../../support/sources.ts";
import { freePort, waitFor } from "../../support/wait.ts";

const PASSWORD = "s3cret $(word) 'quoted' %s\\n";
const git = gitUnpacker();
let server, repository, objects, context, spec;

beforeEach(async () => {
  server = await startHttpsGitServer({ password: PASSWORD });
  repository = createRepository();
  objects = {
    "Secret/login": { username: "reader", password: `${PASSWORD}\n` },
    "ConfigMap/ca": { "ca.crt": server.ca },
  };
  context = sourceContext(objects);
  spec = { repository: server.urlOf(repository), ref: { branch: "main" }, authSecret: "login", caConfigMap: "ca" };
});

afterEach(async () => {
  await server.stop();
  expect(readdirSync(context.scratch)).toEqual([]);
});

const resolve = (changes) => git.resolve({ ...spec, ...changes }, undefined, context);
const read = (changes) => fetchTree(git, { ...spec, ...changes }, context);

describe("what a git source reads", () => {
  it("is the branch, the tag or the commit that it names", async () => {
    const first = repository.commit({ "a.json": "1" });
    repository.commit({ "a.json": "2" });
    repository.git("tag", "--annotate", "--message=Release", "main");
    repository.commit({ "a.json": "3" });
    expect(await read({ ref: { commit: first } })).toEqual({ "a.json": "1" });
    expect(await read({ ref: { tag: "main" } })).toEqual({ "a.json": "2" });
    expect(await read({ ref: { branch: "main" } })).toEqual({ "a.json": "3" });
    expect((await resolve({ ref: { tag: "main" } })).ref.commit).toBe(repository.git("rev-parse", "HEAD~1"));
  });

  it("is the default branch, or whichever of a branch and a tag exists, for a command line", async () => {
    repository.commit();
    repository.git("tag", "v1");
    expect((await resolve({ ref: {} })).resolvedFrom).toBe("HEAD");
    expect((await resolve({ ref: { branch: "v1", tag: "v1" } })).resolvedFrom).toBe("refs/tags/v1");
  });

  it("is the blobs as committed, whatever the attributes say", async () => {
    const files = { "crlf.yaml": "a: 1\r\n", "lf.yaml": "a: $Format:%H$ $Id$\n", "ünï code\t\n.json": "{}", empty: "" };
    repository.commit(files);
    writeFileSync(
      join(repository.directory, ".gitattributes"),
      "* export-ignore export-subst ident\nlf.yaml eol=crlf\n",
    );
    repository.git("add", ".gitattributes");
    repository.git("commit", "--message=Add attributes");
    expect(await read()).toEqual({ ...files, ".gitattributes": expect.any(String) });
  });

  it("has links as links, and names a submodule as missing unless it is ignored", async () => {
    symlinkSync("a.json", join(repository.directory, "link.json"));
    const commit = repository.commit({ "a.json": "{}" });
    expect(await read()).toEqual({ "a.json": "{}", "link.json": "-> a.json" });
    const withSubmodule = async () => {
      repository.git("update-index", "--add", "--cacheinfo", `160000,${commit},vendor`);
      repository.git("commit", "--message=Add a submodule");
      return unpack(git.entries(await resolve(), context));
    };
    await expect(withSubmodule()).rejects.toThrow(/^vendor\/\*: this is a git submodule/);
    repository.commit({ ".indexignore": "vendor/" });
    expect((await withSubmodule()).text).toBe("{}\n{}\n");
  });

  it("is the highest tag in a range, which the status shows", async () => {
    for (const tag of ["v1.2.0", "v1.10.0", "v1.11.0-rc.1", "v2.0.0", "20260101"]) {
      repository.commit({ "a.json": tag });
      repository.git("tag", "--annotate", "--message=Release", tag);
    }
    expect(await read({ ref: { semver: "1.x" } })).toEqual({ "a.json": "v1.10.0" });
    expect((await resolve({ ref: { semver: "*" } })).resolvedFrom).toBe("refs/tags/v2.0.0");
    await expect(resolve({ ref: { semver: "3.x" } })).rejects.toMatchObject({ reason: "NotFound" });
    await expect(resolve({ ref: { semver: "newest" } })).rejects.toThrow("is no range");
  });

  it("is reached with a person's own CA file, and a credential helper that needs their variables", async () => {
    repository.commit({ "a.json": "1" });
    const GIT_SSL_CAINFO = join(temporaryDirectory(), "ca.pem");
    writeFileSync(GIT_SSL_CAINFO, server.ca);
    const helper = String.raw`!f() { printf 'username=reader\npassword=%s\n' "$MY_TOKEN"; }; f`;
    const config = { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "credential.helper", GIT_CONFIG_VALUE_0: helper };
    Object.assign(context.env, config, { GIT_SSL_CAINFO, MY_TOKEN: PASSWORD, GIT_WORK_TREE: "/nowhere" });
    expect(await read({ authSecret: undefined, caConfigMap: undefined })).toEqual({ "a.json": "1" });
  });

  it("is reached with a person's own core.sshCommand", async () => {
    repository.commit({ "a.json": "1" });
    const HOME = temporaryDirectory();
    writeFileSync(join(HOME, "ssh"), '#!/bin/sh\nfor last; do :; done\nexec sh -c "$last"\n', { mode: 0o755 });
    writeFileSync(join(HOME, ".gitconfig"), `[core]\nsshCommand = ${join(HOME, "ssh")}\n`);
    context.env.HOME = HOME;
    const overSsh = { repository: `ssh://127.0.0.1${repository.directory}`, authSecret: undefined };
    expect(await read(overSsh)).toEqual({ "a.json": "1" });
  });

  it("is right after a file that was dropped or half read", async () => {
    repository.commit({ a: "a".repeat(300_000), b: "b".repeat(300_000), c: "the end" });
    let last;
    for await (const { path, content } of git.entries(await resolve(), context)) {
      if (path === "b") await content[Symbol.asyncIterator]().next();
      if (path === "c") last = await text(content);
    }
    expect(last).toBe("the end");
  });

  it("may be in a SHA-256 repository", async () => {
    const other = createRepository({ objectFormat: "sha256" });
    other.commit({ "a.json": "{}" });
    expect(await read({ repository: server.urlOf(other) })).toEqual({ "a.json": "{}" });
  });

  it("is the resolved commit even after the branch has moved", async () => {
    repository.commit({ "a.json": "1" });
    const exact = await resolve();
    repository.commit({ "a.json": "2" });
    expect(await treeOf(git.entries(exact, context))).toEqual({ "a.json": "1" });
  });
});

describe("what a git source costs", () => {
  it("is one listing for a branch, and nothing for a commit", async () => {
    const commit = repository.commit({ "a.json": "{}" });
    await resolve({ ref: { commit } });
    expect(server.requests).toEqual([]);
    await resolve();
    expect(server.requests.filter(({ authorization }) => authorization).map(({ method }) => method)).toEqual([
      "GET",
      "POST",
    ]);
  });

  it("leaves out the history, and the files outside the directory", async () => {
    repository.commit({ "catalog/old": randomBytes(200_000) });
    repository.commit({ "catalog/old": null, "catalog/a/b.json": "{}", "video.mp4": randomBytes(200_000) });
    expect(await read({ directory: "/catalog/" })).toEqual({ "a/b.json": "{}" });
    expect(server.bytesSent).toBeLessThan(20_000);

    repository.git("config", "uploadpack.allowFilter", "false");
    expect(await read({ directory: "./catalog" })).toEqual({ "a/b.json": "{}" });
    expect(server.bytesSent).toBeLessThan(300_000);
  });
});

describe("a git source that cannot be read", () => {
  beforeEach(() => repository.commit({ "a.json": "{}" }));

  it.each([
    ["a missing branch", { ref: { branch: "ain" } }, "NotFound", 'has no branch "ain"'],
    ["a branch named as a tag", { ref: { tag: "main" } }, "NotFound", 'has no tag "main"'],
    ["a missing commit", { ref: { commit: "1".repeat(40) } }, "NotFound", `has no commit ${"1".repeat(40)}`],
    ["a missing directory", { directory: "nowhere" }, "NotFound", 'has no directory "nowhere"'],
    ["a file as the directory", { directory: "a.json" }, "NotFound", 'has no directory "a.json"'],
    ["no credentials", { authSecret: undefined }, "Unauthorized", "asks for credentials"],
    [
      "a missing Secret",
      { authSecret: "gone" },
      "Unauthorized",
      'Secret "gone", which authSecret names, does not exist',
    ],
    ["a port that cannot exist", { repository: "https://127.0.0.1:99999/a" }, "SourceUnavailable", "127.0.0.1:99999"],
    ["an unknown CA", { caConfigMap: undefined }, "UntrustedCertificate", "caConfigMap"],
  ])("names %s", async (_, changes, reason, words) => {
    expect(await failureOf(read(changes))).toMatchObject({ reason, message: expect.stringContaining(words) });
  });

  it.each([
    [{ username: "reader", password: "wrong-word" }, 'refused the credentials in Secret "login"'],
    [{ username: "reader" }, 'Secret "login" has no password or token'],
    [{ password: "wrong-word\nhost=elsewhere" }, "holds a line break"],
  ])("names a Secret that holds %j, and not its values", async (data, words) => {
    objects["Secret/login"] = data;
    const failure = await failureOf(read());
    expect(failure).toMatchObject({ reason: "Unauthorized", message: expect.stringContaining(words) });
    expect(failure.message).not.toContain("wrong-word");
  });

  it("names a missing repository, a closed port, a server's error and a login page", async () => {
    expect((await failureOf(read({ repository: `${spec.repository}-gone` }))).reason).toBe("NotFound");
    const closed = await failureOf(read({ repository: `https://127.0.0.1:${await freePort()}/a.git` }));
    expect(closed.message).toContain("no connection could be made");
    server.intercept = (_, response) => response.writeHead(503).end();
    expect((await failureOf(read())).message).toContain("answered with status 503");
    server.intercept = (_, response) =>
      response.writeHead(200, { "content-type": "text/html" }).end("<html>\n\t<p>Sign in\n");
    expect((await failureOf(read())).message).toContain("login page");
  });

  it("says that the source has changed when a forced push took the commit away", async () => {
    const exact = await resolve();
    repository.git("commit", "--amend", "--message=Rewrite");
    repository.git("reflog", "expire", "--expire=now", "--all");
    repository.git("gc", "--prune=now");
    expect(await failureOf(treeOf(git.entries(exact, context)))).toMatchObject({
      reason: "SourceChanged",
      retry: "withBackoff",
    });
  });

  it("says so when git is not installed", async () => {
    context.env = { PATH: temporaryDirectory() };
    expect((await failureOf(read())).message).toBe("the git program is not on PATH; install it");
  });

  it("gives up on a server that stops answering", async () => {
    const exact = await resolve();
    const impatient = gitUnpacker({ resolveStallMs: 200, fetchStallMs: 200 });
    server.intercept = () => true;
    const stalled = { reason: "SourceUnavailable", message: expect.stringContaining("stopped answering") };
    expect(await failureOf(impatient.resolve(spec, undefined, context))).toMatchObject(stalled);
    expect(await failureOf(treeOf(impatient.entries(exact, context)))).toMatchObject(stalled);
  });

  it("ends git and its helper when aborted", async () => {
    const abort = new AbortController();
    context.signal = abort.signal;
    let held;
    server.intercept = (_, response) => (held = response);
    const looking = resolve();
    await waitFor(() => held);
    abort.abort(new Error("no longer wanted"));
    await expect(looking).rejects.toThrow("no longer wanted");
    await waitFor(() => held.destroyed);
  });
});

describe("the credentials of a git source", () => {
  beforeEach(() => repository.commit({ "a.json": "{}" }));

  it("may be a token alone", async () => {
    const other = await startHttpsGitServer({ username: "x-access-token", password: "t0ken" });
    onTestFinished(() => other.stop());
    Object.assign(objects, { "Secret/login": { token: "t0ken" }, "ConfigMap/ca": { ca: other.ca } });
    expect(await read({ repository: other.urlOf(repository) })).toEqual({ "a.json": "{}" });
  });

  it("do not follow a redirect to another server", async () => {
    const other = await startHttpsGitServer({ password: PASSWORD });
    onTestFinished(() => other.stop());
    objects["ConfigMap/ca"].other = other.ca;
    server.intercept = ({ url }, response) => response.writeHead(302, { location: other.origin + url }).end();
    expect(await failureOf(read())).toMatchObject({
      reason: "Unauthorized",
      message: expect.stringContaining("redirects to another origin"),
    });
    expect(new Set(other.requests.map(({ authorization }) => authorization))).toEqual(new Set([undefined]));
  });

  it("do not follow a redirect to plain HTTP", async () => {
    const plain = await startWebServer((_, response) => response.end());
    onTestFinished(() => plain.stop());
    server.intercept = ({ url }, response) => response.writeHead(302, { location: plain.url + url }).end();
    expect((await failureOf(read())).message).toContain("less safe protocol");
    expect(plain.requests).toEqual([]);
  });
});

it("lets git use no local transport, even for a source that no schema has checked", async () => {
  repository.commit({ "a.json": "{}" });
  for (const address of [repository.directory, `file://${repository.directory}`]) {
    const failure = await failureOf(read({ repository: address, authSecret: undefined }));
    expect(failure.message).toContain("transport 'file' not allowed");
  }
});
