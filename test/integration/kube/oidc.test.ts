// The real kubectl and our client share a login at a provider that rotates refresh tokens.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { KubeApi } from "../../../src/kube/client/api.ts";
import { temporaryDirectory } from "../../support/catalogs.ts";
import { createCertificate } from "../../support/certificate.ts";
import { serve } from "../../support/fake-registry.ts";
import { kubectl } from "../../support/kubectl.ts";
import { hasTools, toolPath } from "../../support/tools.ts";

const base64 = (value) => Buffer.from(value).toString("base64");
const jwt = (claims) => `e30.${Buffer.from(JSON.stringify(claims)).toString("base64url")}.x`;

/** Gives the provider's state, and a merged KUBECONFIG whose second file holds the expired login. */
async function expiredLogin({ wantsBasic = false } = {}) {
  const provider = { refreshToken: "refresh-0", grants: 0, idToken: undefined };
  const issuer = await serve(({ url, headers, body }, response) => {
    const answer = (status, value) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));
    if (url !== "/token") return answer(200, { token_endpoint: `${issuer.url}/token` });
    if (wantsBasic && headers.authorization !== `Basic ${base64("cli:secret")}`) {
      return answer(401, { error: "invalid_client" });
    }
    if (new URLSearchParams(body).get("refresh_token") !== provider.refreshToken) {
      return answer(400, { error: "invalid_grant" });
    }
    provider.refreshToken = `refresh-${++provider.grants}`;
    provider.idToken = jwt({ exp: Math.floor(Date.now() / 1000) + 3600 });
    answer(200, { access_token: "unused", id_token: provider.idToken, refresh_token: provider.refreshToken });
  });
  const tls = await createCertificate(["127.0.0.1"]);
  const server = await serve(
    ({ headers }, response) =>
      response.writeHead(headers.authorization === `Bearer ${provider.idToken}` ? 200 : 401).end("{}"),
    { tls },
  );
  const config = {
    "idp-issuer-url": issuer.url,
    "client-id": "cli",
    "client-secret": "secret",
    "id-token": jwt({ exp: 1 }),
    "refresh-token": provider.refreshToken,
  };
  const files = [
    {
      "current-context": "other",
      clusters: [{ name: "a", cluster: { server: server.url, "certificate-authority-data": base64(tls.ca) } }],
      contexts: [
        { name: "a", context: { cluster: "a", user: "a" } },
        { name: "other", context: { cluster: "a" } },
      ],
    },
    { users: [{ name: "a", user: { "auth-provider": { name: "oidc", config } } }] },
  ].map((content) => {
    const path = join(temporaryDirectory(), "config");
    writeFileSync(path, JSON.stringify(content));
    return path;
  });
  const env = { KUBECONFIG: files.join(":"), PATH: dirname(toolPath("kubectl")), HOME: temporaryDirectory() };
  return {
    provider,
    files,
    ours: (more, choice) => new KubeApi({ context: "a", ...choice }, { ...env, ...more }),
    theirs: () => kubectl(["--context=a", "get", "--raw=/api"], { env }),
  };
}

describe.skipIf(!hasTools("kubectl"))("an expired oidc token", () => {
  test.each([false, true])("is refreshed once, and kubectl stays logged in (HTTP Basic: %s)", async (wantsBasic) => {
    const { provider, files, ours, theirs } = await expiredLogin({ wantsBasic });
    const api = ours();
    await Promise.all([api.get("/api"), api.get("/apis")]);
    await theirs();
    expect(provider.grants).toBe(1);
    expect(files.map((file) => readFileSync(file, "utf8").includes("refresh-1"))).toEqual([false, true]);
  });

  test("is refreshed in the file that a flag names", async () => {
    const { files, ours } = await expiredLogin();
    const kubeconfig = join(temporaryDirectory(), "named");
    writeFileSync(
      kubeconfig,
      JSON.stringify(Object.assign({}, ...files.map((file) => JSON.parse(readFileSync(file, "utf8"))))),
    );
    await ours({}, { kubeconfig }).get("/api");
    expect(readFileSync(kubeconfig, "utf8")).toContain("refresh-1");
  });

  test("gives way to the one that kubectl has saved meanwhile", async () => {
    const { provider, ours, theirs } = await expiredLogin();
    const api = ours({ PATH: temporaryDirectory() });
    await theirs();
    await api.get("/api");
    expect(provider.grants).toBe(1);
  });

  test.each([0, 1])(
    "is not refreshed while a lock on file %i would keep the new one from being saved",
    async (index) => {
      const { provider, files, ours } = await expiredLogin();
      const lock = `${files[index]}.lock`;
      writeFileSync(lock, "");
      await expect(ours().get("/api")).rejects.toThrow(`remove ${lock}`);
      expect(provider.grants).toBe(0);
      rmSync(lock);
      await ours().get("/api");
    },
  );

  test("that cannot be refreshed says why", async () => {
    const { provider, ours } = await expiredLogin();
    await expect(ours({ PATH: temporaryDirectory() }).get("/api")).rejects.toThrow("kubectl is not on PATH");
    provider.refreshToken = "revoked";
    await expect(ours().get("/api")).rejects.toThrow(/invalid_grant.*log in again/);
  });
});
