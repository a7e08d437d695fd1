import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { imageUnpacker } from "../../../src/unpack/sources/image/unpacker.ts";
import { temporaryDirectory } from "../../support/catalogs.ts";
import { createCertificate } from "../../support/certificate.ts";
import { fakeRegistry, serve } from "../../support/fake-registry.ts";
import { contextOf, failureOf, pull, secretOf } from "../../support/image-source.ts";

const TREE = { "a.json": "a" };
const GOOD = { username: "user", password: "good" };
const BAD = { username: "user", password: "hunter2" };
const basic = ({ username, password }) => `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`;

/** A registry with a token service on another origin. It accepts GOOD and the identity token "refresh". */
async function bearerRegistry({ isPublic, afterRequest, tls } = {}) {
  const valid = new Set();
  const service = await serve(({ headers, body }, response) => {
    const isKnown =
      headers.authorization === basic(GOOD) || new URLSearchParams(body).get("refresh_token") === "refresh";
    if (!isKnown && (headers.authorization || !isPublic)) return response.writeHead(401).end();
    const token = `token-${service.requests.length}`;
    valid.add(`Bearer ${token}`);
    response.end(JSON.stringify({ [body ? "access_token" : "token"]: token, expires_in: 300 }));
  });
  const challenge = { "www-authenticate": `Bearer service="the registry",realm="${service.url}/token"` };
  const registry = await fakeRegistry({
    tls,
    intercept(request, response) {
      if (!valid.has(request.headers.authorization)) return response.writeHead(401, challenge).end();
      afterRequest?.(valid);
    },
  });
  return { ...registry, service, valid, spec: { ...registry.spec, pullSecret: "own" } };
}

const withSecret = (auths, options) => contextOf({ objects: { own: secretOf(auths) }, ...options });

describe("bearer tokens", () => {
  test("one token, for this repository alone, serves a whole pull", async () => {
    const { spec, host, service, requests } = await bearerRegistry();
    const [unpacker, context] = [imageUnpacker(), withSecret({ [host]: GOOD })];
    const exact = await unpacker.resolve(spec, undefined, context);
    for await (const entry of unpacker.entries(exact, context)) expect(entry.path).toBe("a.json");
    expect(service.requests.map(({ url }) => url)).toEqual([
      "/token?service=the+registry&scope=repository%3Ateam%2Fcatalog%3Apull",
    ]);
    expect(requests.map(({ headers }) => headers.authorization)).toEqual([
      undefined,
      ...Array(4).fill("Bearer token-1"),
    ]);
  });

  test("a token that is revoked mid-pull is renewed", async () => {
    const { spec, host } = await bearerRegistry({ afterRequest: (valid) => valid.clear() });
    expect(await pull(spec, withSecret({ [host]: GOOD }))).toEqual(TREE);
  });

  test("a poll after the token has expired is still one request to the registry, with the login that worked", async () => {
    const { spec, host, requests, service, valid } = await bearerRegistry();
    const [unpacker, context] = [imageUnpacker(), withSecret({ [`${host}/team`]: BAD, [host]: GOOD })];
    const exact = await unpacker.resolve(spec, undefined, context);
    vi.setSystemTime(Date.now() + 300_000);
    onTestFinished(() => vi.useRealTimers());
    valid.clear();
    requests.length = service.requests.length = 0;
    expect(await unpacker.resolve(spec, exact, context)).toEqual(exact);
    expect(requests.map(({ method }) => method)).toEqual(["HEAD"]);
    expect(service.requests).toHaveLength(1);
  });

  test("a source without the Secret cannot use another's token", async () => {
    const { spec, host } = await bearerRegistry();
    const [unpacker, context] = [imageUnpacker(), withSecret({ [host]: GOOD })];
    await unpacker.resolve(spec, undefined, context);
    const failure = await failureOf(unpacker.resolve({ ...spec, pullSecret: undefined }, undefined, context));
    expect(failure.reason).toBe("Unauthorized");
  });

  test("an identity token is traded by POST", async () => {
    const { spec, host, service } = await bearerRegistry();
    const entry = { auth: Buffer.from("0000:").toString("base64"), identitytoken: "refresh" };
    expect(await pull(spec, withSecret({ [host]: entry }))).toEqual(TREE);
    expect(Object.fromEntries(new URLSearchParams(service.requests[0].body))).toMatchObject({
      grant_type: "refresh_token",
      service: "the registry",
      scope: "repository:team/catalog:pull",
    });
  });

  test("a registry token is sent as it is", async () => {
    const { spec, host, valid } = await bearerRegistry();
    valid.add("Bearer given");
    expect(await pull(spec, withSecret({ [host]: { registrytoken: "given" } }))).toEqual(TREE);
  });

  test("a missing, malformed or stale Secret does not stop a public pull", async () => {
    const { spec, host } = await bearerRegistry({ isPublic: true });
    for (const own of [undefined, { ".dockerconfigjson": "{" }, secretOf({ [host]: BAD })]) {
      expect(await pull(spec, contextOf({ objects: { own } }))).toEqual(TREE);
    }
  });

  test("a public tag that goes missing is NotFound, though a stale Secret is refused", async () => {
    const { spec, host, content, valid } = await bearerRegistry({ isPublic: true });
    const [unpacker, context] = [imageUnpacker(), withSecret({ [host]: BAD })];
    const exact = await unpacker.resolve(spec, undefined, context);
    content.delete("v1");
    valid.clear();
    expect((await failureOf(unpacker.resolve(spec, exact, context))).reason).toBe("NotFound");
  });

  test("an HTTPS registry cannot send the password to a plain token service", async () => {
    const { spec, host, service } = await bearerRegistry({ tls: await createCertificate(["127.0.0.1"]) });
    const failure = await failureOf(pull({ ...spec, insecureSkipTLSVerify: true }, withSecret({ [host]: GOOD })));
    expect(failure.message).toContain("not an HTTPS URL");
    expect(service.requests).toEqual([]);
  });
});

test("keys go longest first, then the install's Secrets, past a 401, a 403 and a 404", async () => {
  const statuses = { [basic({ username: "b", password: "x" })]: 403, [basic({ username: "c", password: "x" })]: 404 };
  const { spec, host, requests } = await fakeRegistry({
    intercept: ({ headers: { authorization } }, response) =>
      authorization !== basic(GOOD) &&
      response.writeHead(statuses[authorization] ?? 401, { "www-authenticate": 'Basic realm="r"' }).end(),
  });
  const [a, b, c] = ["a", "b", "c"].map((username) => ({ username, password: "x" }));
  const objects = {
    own: secretOf({ [host]: b, [`${host}/team`]: a, [`${host}/tea`]: BAD }),
    global: secretOf({ [`${host}/team/catalog`]: c }),
    account: secretOf({ [host]: GOOD }),
  };
  const install = { pullSecrets: ["global", "account"].map((name) => ({ kind: "Secret", name })) };
  await imageUnpacker().resolve({ ...spec, pullSecret: "own" }, undefined, contextOf({ objects, install }));
  expect(requests.map(({ headers }) => headers.authorization)).toEqual([undefined, ...[a, b, c, GOOD].map(basic)]);
});

test("a registry that challenges only at its root is logged in to", async () => {
  const { spec, host } = await fakeRegistry({
    intercept({ url, headers }, response) {
      if (url === "/v2/") return response.writeHead(401, { "www-authenticate": "Basic" }).end();
      return headers.authorization !== basic(GOOD) && response.writeHead(403).end();
    },
  });
  expect(await pull({ ...spec, pullSecret: "own" }, withSecret({ [host]: GOOD }))).toEqual(TREE);
});

test.each([
  ["missing", () => undefined, `Secret "own" does not exist; no credentials were sent, and a node's own are not used`],
  ["of another type", () => ({ password: "hunter2" }), "has no key .dockerconfigjson or .dockercfg"],
  ["not JSON", () => ({ ".dockerconfigjson": "hunter2" }), 'Secret "own" is malformed'],
  ["without a password", (host) => secretOf({ [host]: { auth: "hunter2" } }), "is malformed: its entry for"],
  ["empty", () => secretOf({}), "holds no credentials"],
  [
    "for other hosts",
    () => secretOf({ "https://user:hunter2@b.example/v1/": BAD, "a.example/team": BAD }),
    "has no entry that matches, only a.example/team, b.example",
  ],
  ["wrong", (host) => secretOf({ [host]: BAD }), 'did not accept the credentials from Secret "own"'],
])("a refusal names a Secret that is %s, and never its values", async (_, secretFor, words) => {
  const { spec, host } = await bearerRegistry();
  const failure = await failureOf(pull(spec, contextOf({ objects: { own: secretFor(host) } })));
  expect(failure).toEqual({ reason: "Unauthorized", retry: "withBackoff", message: expect.stringContaining(words) });
  expect(failure.message).not.toContain("hunter2");
});

describe("credential helpers", () => {
  function helper(script) {
    const directory = temporaryDirectory();
    const asked = join(directory, "asked");
    const program = `#!/bin/sh\nread -r host\necho "$1 $host" >> ${asked}\n${script}\n`;
    writeFileSync(join(directory, "docker-credential-test"), program, { mode: 0o755 });
    return { env: { PATH: directory, SECRET: "good" }, asked };
  }
  const ANSWER = `printf '{"Username":"user","Secret":"%s"}' "$SECRET"`;
  const installFor = (host, name = "test") => ({ credentialHelpers: { [host]: name } });

  test.each([
    ["a password", ANSWER],
    ["an identity token", `echo '{"Username":"<token>","Secret":"refresh"}'`],
  ])("the install's helper for a host pattern gives %s", async (_, script) => {
    const { spec, host } = await bearerRegistry();
    const { env, asked } = helper(script);
    expect(await pull(spec, contextOf({ env, install: installFor(host.replace("127", "*")) }))).toEqual(TREE);
    expect(readFileSync(asked, "utf8")).toContain(`get ${host}\n`);
  });

  test.each(["credsStore", "credHelpers"])("%s is run from a user's file and never from a Secret", async (field) => {
    const { spec, host } = await bearerRegistry();
    const { env, asked } = helper(ANSWER);
    const content = JSON.stringify({
      auths: { [host]: {} },
      [field]: field === "credsStore" ? "test" : { [host]: "test" },
    });
    const failure = await failureOf(pull(spec, contextOf({ env, objects: { own: { ".dockerconfigjson": content } } })));
    expect(failure.message).toContain("only the install's helpers are run");
    expect(existsSync(asked)).toBe(false);

    const pullSecrets = [{ kind: "File", name: "file" }];
    expect(await pull(spec, contextOf({ env, objects: { file: { content } }, install: { pullSecrets } }))).toEqual(
      TREE,
    );
  });

  test.each([
    ["absent", "", "docker-credential-absent is not on PATH"],
    ["../test", "", "is not the name of a program"],
    ["test", "echo hunter2; exit 1", "docker-credential-test failed"],
    ["test", "echo hunter2", "did not print credentials as JSON"],
    ["test", "echo credentials not found in native keychain; exit 1", "has no credentials for it"],
  ])("a refusal says what became of the helper %s that runs %j", async (name, script, words) => {
    const { spec, host } = await bearerRegistry();
    const failure = await failureOf(
      pull(spec, contextOf({ env: helper(script).env, install: installFor(host, name) })),
    );
    expect(failure).toMatchObject({ reason: "Unauthorized", message: expect.stringContaining(words) });
    expect(failure.message).not.toContain("hunter2");
  });
});
