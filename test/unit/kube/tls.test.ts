import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { renewCertificates } from "../../../src/kube/tls/certificates.ts";
import { ServingCertificate } from "../../../src/kube/tls/serving.ts";
import { temporaryDirectory } from "../../support/catalogs.ts";

test("a mounted ca.crt that no status could hold is refused by name, and taken once it is fixed", async () => {
  const [directory, names, stop] = [temporaryDirectory(), ["localhost"], new AbortController()];
  onTestFinished(() => stop.abort());
  const files = await renewCertificates({}, names, Date.now());
  const mount = (ca) => {
    for (const [name, text] of Object.entries({ ...files, "ca.crt": ca })) writeFileSync(join(directory, name), text);
  };
  const warnings = [];
  const log = { warn: (message) => (warnings.push(message), mount(files["ca.crt"])) };
  mount(files["ca.crt"].repeat(200));

  const cluster = { log, signal: stop.signal };
  const { current } = await ServingCertificate.follow({ cluster, secrets: { onChange() {} }, names, directory });
  expect(warnings).toEqual([expect.stringContaining("ca.crt is longer than the 65536 characters")]);
  expect(current.ca).toBe(files["ca.crt"]);
});
