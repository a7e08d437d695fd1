import { describe, expect, test } from "vitest";
import { CatalogClient } from "../../../src/client/index.ts";
import { makeRevision } from "../../support/archives.ts";
import { packageRecords } from "../../support/catalogs.ts";
import { createCertificate } from "../../support/certificate.ts";
import { access, startService } from "../../support/service.ts";

const newCertificate = () => createCertificate(["127.0.0.1", "replica.test"]);

describe("over TLS", () => {
  test("a new certificate applies without a restart, and a client follows its CA", async () => {
    const [old, renewed] = [await newCertificate(), await newCertificate()];
    const { url, service, publish } = await startService({ tls: old });
    await publish("a", await makeRevision(packageRecords("alpha")));
    let ca = renewed.ca;
    const client = new CatalogClient({ url, ca: () => ca });
    await expect(client.list()).rejects.toThrow("unable to verify");
    service.setCertificate(renewed);
    ca = old.ca + renewed.ca;
    expect(await client.packages("a")).toMatchObject([{ name: "alpha" }]);
    await expect(new CatalogClient({ url, ca: old.ca }).list()).rejects.toThrow("unable to verify");
  });

  test("a replica fetches only from a peer that has the expected CA and name", async () => {
    const tls = await newCertificate();
    const one = await startService({ tls, access });
    const id = await one.deliver("a", await makeRevision(packageRecords("alpha")));
    const right = { token: "replica", ca: tls.ca, servername: "replica.test" };
    let credentials;
    const peers = { list: () => [{ name: "one", url: one.url, ready: true }], credentials: async () => credentials };
    const { revisions } = (await startService({ peers })).service;
    const outcomes = [];
    for (const change of [{ ca: (await newCertificate()).ca }, { servername: "other.test" }, { token: "x" }, {}]) {
      credentials = { ...right, ...change };
      outcomes.push((await revisions.obtain(id)) === "here");
    }
    expect(outcomes).toEqual([false, false, false, true]);
  });
});
