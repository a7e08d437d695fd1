// Each kubeconfig is given to kubectl too, and the API server must take both for the same user.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { KubeApi } from "../../../src/kube/client/api.ts";
import { API_SERVER_TOOLS, startApiServer } from "../../support/api-server.ts";
import { temporaryDirectory } from "../../support/catalogs.ts";
import { createCertificate } from "../../support/certificate.ts";
import { kubectl } from "../../support/kubectl.ts";
import { runPlugin } from "../../support/plugin.ts";
import { startSocksProxy } from "../../support/socks.ts";
import { hasTools } from "../../support/tools.ts";

const WHO = "/apis/authentication.k8s.io/v1/selfsubjectreviews";
const EXEC_VERSION = "client.authentication.k8s.io/v1";
const base64 = (value) => Buffer.from(value).toString("base64");
const whoIs = async (client) => (await client.create(WHO, {})).status.userInfo;

describe.skipIf(!hasTools(...API_SERVER_TOOLS))("a kubeconfig", () => {
  let api;
  let client;
  const tokens = {};

  /** Writes a kubeconfig and the given files into a new folder. */
  function write({ name = "a", cluster, user, files = {}, ...top } = {}) {
    const folder = temporaryDirectory();
    mkdirSync(join(folder, "bin"));
    for (const [file, content] of Object.entries(files)) writeFileSync(join(folder, file), content, { mode: 0o700 });
    const config = {
      "current-context": name,
      clusters: [{ name, cluster: { server: api.url, "certificate-authority-data": base64(api.ca), ...cluster } }],
      users: [{ name, user: user ?? { token: api.token } }],
      contexts: [{ name, context: { cluster: name, user: name } }],
      ...top,
    };
    writeFileSync(join(folder, "config"), JSON.stringify(config));
    return join(folder, "config");
  }

  async function agreedUser(KUBECONFIG, more = {}) {
    const env = { KUBECONFIG, KUBECACHEDIR: temporaryDirectory(), ...more };
    const theirs = JSON.parse(await kubectl(["auth", "whoami", "-o=json"], { env })).status.userInfo;
    const ours = await whoIs(new KubeApi({}, { PATH: process.env.PATH, ...env }));
    expect(ours).toEqual(theirs);
    return ours;
  }

  const printing = (status) => `echo '${JSON.stringify({ apiVersion: EXEC_VERSION, kind: "ExecCredential", status })}'`;
  const plugin = (script, fields) => ({
    user: { exec: { apiVersion: EXEC_VERSION, command: "./bin/login", interactiveMode: "IfAvailable", ...fields } },
    files: { "bin/login": `#!/bin/sh\ncd "$(dirname "$0")"\n${script}\n` },
  });

  async function startProxy() {
    const asked = [];
    const proxy = createServer().on("connect", ({ url }, near) => {
      asked.push(url);
      const far = connect(new URL(api.url).port, "127.0.0.1", () => near.write("HTTP/1.1 200 OK\r\n\r\n"));
      for (const socket of [near, far]) socket.on("error", () => {});
      near.pipe(far).pipe(near);
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void proxy.close());
    return { url: `http://127.0.0.1:${proxy.address().port}`, asked };
  }

  beforeAll(async () => {
    client = await createCertificate(["client"]);
    const clientCa = join(temporaryDirectory(), "ca.crt");
    writeFileSync(clientCa, client.ca);
    api = await startApiServer({ flags: [`--client-ca-file=${clientCa}`] });
    for (const name of ["one", "two"]) {
      await api.request("POST", "/api/v1/namespaces/default/serviceaccounts", { metadata: { name } });
      tokens[name] = await api.tokenFor("default", name);
    }
  });
  afterAll(() => api?.stop());

  test("of several files, the first to set the current context or to define a name wins", async () => {
    const [one, two] = ["one", "two"].map((name) => write({ name, user: { token: tokens[name] } }));
    const sameNames = write({ name: "one", user: { token: tokens.two } });
    const onlyChoice = write({ "current-context": "two", clusters: null, users: null, contexts: null });
    const users = [];
    for (const files of [
      [one, two],
      [two, one],
      [one, sameNames],
      ["", `${one}.absent`, onlyChoice, one, two],
    ]) {
      users.push((await agreedUser(files.join(":"))).username.split(":").at(-1));
    }
    expect(users).toEqual(["one", "two", "one", "two"]);
  });

  test("files are found beside the kubeconfig that names them", async () => {
    const cluster = { "certificate-authority-data": undefined, "certificate-authority": "ca.crt" };
    const files = { "ca.crt": api.ca, token: `${tokens.one}\n`, "tls.crt": client.cert, "tls.key": client.key };
    expect((await agreedUser(write({ cluster, user: { tokenFile: "token" }, files }))).username).toMatch(/:one$/);
    const user = { "client-certificate": "tls.crt", "client-key": "tls.key" };
    expect((await agreedUser(write({ cluster, user, files }))).username).toBe("Test server");
  });

  test("it may impersonate a user, with groups and extra fields", async () => {
    const as = {
      as: "zoë",
      "as-uid": "7",
      "as-groups": ["a", "b"],
      "as-user-extra": { "team.example/scope": ["x", "y"] },
    };
    expect(await agreedUser(write({ user: { token: api.token, ...as } }))).toMatchObject({
      username: "zoë",
      extra: { "team.example/scope": ["x", "y"] },
    });
  });

  test("proxy-url and HTTPS_PROXY are used, the second not for loopback", async () => {
    const { url, asked } = await startProxy();
    const cluster = { server: "https://cluster.invalid:6443", "tls-server-name": "kubernetes" };
    const variables = { HTTPS_PROXY: url, NO_PROXY: "", no_proxy: "" };
    await agreedUser(write(), variables);
    expect(asked).toEqual([]);
    await agreedUser(write({ cluster: { ...cluster, "proxy-url": url } }));
    await agreedUser(write({ cluster }), variables);
    expect(new Set(asked)).toEqual(new Set(["cluster.invalid:6443"]));
  });

  test("HTTPS_PROXY may be a SOCKS5 proxy, which resolves the server's name", async () => {
    const { host, asked } = await startSocksProxy(new URL(api.url).port);
    const cluster = { server: "https://cluster.invalid:6443", "tls-server-name": "kubernetes" };
    for (const scheme of ["socks5", "socks5h"]) {
      await agreedUser(write({ cluster }), { HTTPS_PROXY: `${scheme}://${host}`, NO_PROXY: "", no_proxy: "" });
    }
    expect(new Set(asked)).toEqual(new Set(["cluster.invalid:6443"]));
  });

  test("an exec plugin gives a token or a certificate, and is told of the cluster", async () => {
    const saving = `printf %s "$KUBERNETES_EXEC_INFO" > "$1$SUFFIX"\n${printing({ token: tokens.one })}`;
    const path = write(
      plugin(saving, { args: ["info"], env: [{ name: "SUFFIX", value: ".json" }], provideClusterInfo: true }),
    );
    expect((await agreedUser(path)).username).toMatch(/:one$/);
    expect(JSON.parse(readFileSync(join(path, "../bin/info.json"), "utf8")).spec).toEqual({
      interactive: false,
      cluster: { server: api.url, "certificate-authority-data": base64(api.ca) },
    });
    const certificate = { clientCertificateData: client.cert, clientKeyData: client.key };
    const verbatim = printing(certificate).replace("echo", "printf %s");
    expect((await agreedUser(write(plugin(verbatim)))).username).toBe("Test server");
  });

  test.each([
    ["still holds", () => ({ token: tokens.one }), ["one", "one"]],
    ["has expired", () => ({ token: tokens.one, expirationTimestamp: "2020-01-01T00:00:00Z" }), ["one", "two"]],
    ["is refused", () => ({ token: "revoked" }), ["two", "two"]],
  ])("a plugin runs again only if need be, when its token %s", async (_, first, expected) => {
    const script = `if [ -e ran ]; then ${printing({ token: tokens.two })}; else touch ran; ${printing(first())}; fi`;
    const ours = new KubeApi({ kubeconfig: write(plugin(script)) });
    const users = [await whoIs(ours), await whoIs(ours)];
    expect(users.map(({ username }) => username.split(":").at(-1))).toEqual(expected);
  });

  test.skipIf(!hasTools("script"))("a plugin may ask for a code on the terminal", async () => {
    const script = `echo "Code?" >&2; read code; [ "$code" = 1234 ] && ${printing({ token: api.token })}`;
    const env = { ...process.env, KUBECONFIG: write(plugin(script, { interactiveMode: "Always" })) };
    const running = promisify(execFile)("script", ["-qc", "node dist/cli.js list; true", "/dev/null"], { env });
    running.child.stdin.write("1234\n");
    expect((await running).stdout).toMatch(/Code\?[^]*this cluster has no Catalog resource/);
  });

  test.each([
    [{ user: { "auth-provider": { name: "gcp" } } }, 'the auth-provider "gcp" is not supported'],
    [plugin("", { apiVersion: "client.authentication.k8s.io/v1alpha1" }), "unsupported apiVersion"],
    [plugin("", { command: "no-such-login", installHint: "get it from IT" }), "is not installed; get it from IT"],
    [plugin("", { interactiveMode: "Always" }), "needs a terminal"],
    [plugin("exit 3"), "failed with exit code 3"],
    [{ cluster: { "proxy-url": "ftp://proxy" } }, "proxy-url is not"],
    [{ "current-context": "gone" }, 'no context "gone"'],
  ])("what cannot work is refused by name: %#", async (config, message) => {
    expect((await runPlugin(["list"], write(config))).stderr).toContain(message);
  });
});
