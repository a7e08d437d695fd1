import { expect, test } from "vitest";
import { isProtected } from "../../../src/api/read-access.ts";

const PRIVATE = { image: { withLogin: true } };
const LOGINS = { hasLogins: true };

test.each([
  ["an image that no login matched", { image: { withLogin: false, pullSecret: "p" } }, {}, LOGINS, false],
  ["an image that took a login", PRIVATE, {}, {}, true],
  ["an image that took a client certificate", { image: { withLogin: false, clientCertSecret: "c" } }, {}, {}, true],
  ["a repository that took a Secret", { git: { authSecret: "s" } }, {}, {}, true],
  ["a public repository", { git: {} }, {}, LOGINS, false],
  ["a signed URL", { http: { url: "https://files.example/c.tgz?a=1&X-Amz-Signature=f" } }, {}, {}, true],
  ["a URL with a plain query", { http: { url: "https://files.example/keys/c.tgz?raw=true" } }, {}, {}, false],
  ["ConfigMaps", { configMaps: [] }, {}, LOGINS, false],
  ["what OLM is offered", PRIVATE, { olm: {} }, {}, false],
  ["what its spec opens", PRIVATE, { readAccess: "Open" }, { access: "RBAC" }, false],
  ["what the install opens", PRIVATE, {}, { access: "Open" }, false],
  ["an image of version 0.2, where the install has logins", { image: {} }, {}, LOGINS, true],
  ["an image of version 0.2, where it has none", { image: {} }, {}, {}, false],
])("whether a token is needed for %s", (_, resolvedSource, spec, defaults, expected) => {
  const status = { revision: { resolvedSource: { git: {} } }, history: [{ resolvedSource }] };
  expect(isProtected({ spec, status }, defaults)).toBe(expected);
});
