import { X509Certificate } from "node:crypto";
import { expect, test } from "vitest";
import { renewCertificates } from "../../../src/kube/tls/certificates.ts";
import { planRenewal } from "../../../src/kube/tls/renewal.ts";

const DAY = 24 * 3600_000;
const START = Date.UTC(2030, 0, 1);
const NAMES = ["service.namespace.svc", "127.0.0.1"];

const authoritiesOf = (pem) => pem.split(/(?<=END CERTIFICATE-----\n)/).map((block) => new X509Certificate(block));

test("over six years, a reader whose CA bundle is four weeks old always trusts the certificate", async () => {
  let current = await renewCertificates({}, NAMES, START);
  const bundles = [current["ca.crt"]];
  for (let now = START; now < START + 6 * 365 * DAY; now += 14 * DAY) {
    if (planRenewal(current, NAMES, now).isDue) current = await renewCertificates(current, NAMES, now);
    bundles.push(current["ca.crt"]);
    const served = new X509Certificate(current["tls.crt"]);
    const issuer = authoritiesOf(bundles.at(-3) ?? bundles[0]).find((ca) => served.verify(ca.publicKey));
    for (const { validTo } of [served, issuer]) expect(Date.parse(validTo)).toBeGreaterThan(now + 14 * DAY);
    expect(planRenewal(current, NAMES, now).isDue).toBe(false);
  }
  expect(Math.max(...bundles.map((bundle) => authoritiesOf(bundle).length))).toBe(2);
  expect(bundles.at(-1)).not.toContain(bundles[0]);
});

test("a new name gives a new certificate from the same CA", async () => {
  const first = await renewCertificates({}, NAMES, START);
  const second = await renewCertificates(first, [...NAMES, "catalogs.example"], START);
  expect(second["ca.crt"]).toBe(first["ca.crt"]);
  expect(new X509Certificate(second["tls.crt"]).checkHost("catalogs.example")).toBe("catalogs.example");
});

test.each(["ca.crt", "ca.key", "tls.crt", "tls.key"])("a damaged %s is replaced", async (key) => {
  const damaged = { ...(await renewCertificates({}, NAMES, START)), [key]: "-----BEGIN X-----\nAA\n-----END X-----\n" };
  expect(planRenewal(damaged, NAMES, START).isDue).toBe(true);
  expect(planRenewal(await renewCertificates(damaged, NAMES, START), NAMES, START).isDue).toBe(false);
});
