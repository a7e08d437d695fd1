import { describe, expect, test } from "vitest";
import { parseChallenge } from "../../../src/registry/challenge.ts";
import { matchingKeys } from "../../../src/registry/keys.ts";
import { locationsOf, parseRegistriesConf } from "../../../src/registry/mirrors.ts";
import { proxyFor } from "../../../src/http/proxy.ts";
import { apiHost, formatReference, parseReference } from "../../../src/registry/reference.ts";

const DIGEST = `sha256:${"a".repeat(64)}`;

describe("a pull secret's keys", () => {
  const matching = (keys, ref) =>
    matchingKeys(
      keys.map((key) => ({ key })),
      parseReference(ref),
    ).map(({ key }) => key);

  test.each([
    ["r.example", "r.example/a", true],
    ["https://r.example", "r.example/a", true],
    ["http://R.Example/", "r.example/a", true],
    ["https://r.example/v1/", "r.example/a", true],
    ["r.example/v2/team", "r.example/team/a", true],
    ["r.example/v1", "r.example/a", false],
    ["r.example:5000", "r.example:5000/a", true],
    ["r.example:5000", "r.example/a", false],
    ["r.example", "r.example:5000/a", false],
    ["[::1]:5000", "[::1]:5000/a", true],
    ["*.example", "r.example/a", true],
    ["*.example", "a.r.example/a", false],
    ["r.*", "r.example:5000/a", false],
    ["eu-*.*.example", "eu-1.r.example/a", true],
    ["r.example", "rxexample/a", false],
    ["r.example", "r.example.test/a", false],
    ["r.example/team-a", "r.example/team-a/catalog", true],
    ["r.example/team-a/", "r.example/team-a", true],
    ["r.example/team-a", "r.example/team-ab/catalog", false],
    ["https://index.docker.io/v1/", "docker.io/team/a", true],
    ["docker.io", "registry-1.docker.io/team/a", true],
    ["registry-1.docker.io/library", "index.docker.io/a", true],
    ["docker.io", "r.example/a", false],
  ])("%s serves %s: %s", (key, ref, serves) => {
    expect(matching([key], ref)).toEqual(serves ? [key] : []);
  });

  test("the longest path comes first, and a wildcard after a name", () => {
    const order = ["r.example/a/b", "r.example/a", "r.example", "*.example"];
    expect(matching(order.toReversed(), "r.example/a/b")).toEqual(order);
  });
});

test("Docker Hub is asked at its API host, under library for a name of one part", () => {
  const { host, path, written } = parseReference("docker.io/catalog:v1");
  expect([apiHost(host), path, written]).toEqual(["registry-1.docker.io", "library/catalog", "docker.io/catalog"]);
});

test.each(["catalog", "r.example/A:v1", "r.example/a/../b:v1", "r.example/a:v1?x", "r.example:99999/a:v1"])(
  "%s is refused as a reference",
  (ref) => expect(() => parseReference(ref)).toThrow("is not an image reference"),
);

test.each([
  ['Bearer realm="https://t",service="s",scope="repository:a:pull,push"', { scope: "repository:a:pull,push" }],
  ['bearer Service=s, error="a \\"b\\", c" , Realm="https://t"', {}],
  ['Basic realm="x", Bearer service="s",realm="https://t"', {}],
])("the challenge %s is understood", (header, rest) => {
  expect(parseChallenge(header)).toEqual({ scheme: "bearer", realm: "https://t", service: "s", ...rest });
});

test.each([
  ["", "https://r.example", true],
  ["*", "https://r.example", false],
  ["other.test, .example", "https://r.example", false],
  ["example", "https://r.example", false],
  ["ample", "https://r.example", true],
  ["r.example:443", "https://r.example", false],
  ["r.example:5000", "https://r.example", true],
  ["192.0.2.0/24", "https://192.0.2.7:5000", false],
  ["192.0.2.0/30,192.0.2.0/99", "https://192.0.2.7", true],
  ["::1", "https://[::1]:5000", false],
])("with NO_PROXY=%s, %s is proxied: %s", (exceptions, url, isProxied) => {
  const proxy = proxyFor(new URL(url), { https_proxy: "proxy.example:3128", NO_PROXY: exceptions });
  expect(proxy?.href).toBe(isProxied ? "http://proxy.example:3128/" : undefined);
});

describe("registries.conf", () => {
  const rules = parseRegistriesConf(
    `unqualified-search-registries = ["r.example"]
    [[registry]]
    location = "r.example"
    mirror = [{location = "m.example/all"}, {location = "m.example/pinned", pull-from-mirror = "digest-only"}]
    [[registry]]
    prefix = "r.example/team"
    location = "moved.example/t"
    [[registry]]
    prefix = "*.wild.example"
    mirror-by-digest-only = true
    mirror = [{location = "m.example"}]
    [[registry]]
    location = "docker.io"
    blocked = true
    mirror = [{location = "m.example/hub", pull-from-mirror = "tag-only"}]
    [[registry]]
    location = "blocked.example"
    blocked = true`,
    "the file",
  );
  const places = (ref) =>
    locationsOf(parseReference(ref), rules).map(({ reference }) => formatReference(reference, reference.version));

  test.each([
    ["r.example/a:v1", ["m.example/all/a:v1", "r.example/a:v1"]],
    [`r.example/a@${DIGEST}`, ["m.example/all", "m.example/pinned", "r.example"].map((at) => `${at}/a@${DIGEST}`)],
    ["r.example/team/a:v1", ["moved.example/t/a:v1"]],
    ["r.example/teams:v1", ["m.example/all/teams:v1", "r.example/teams:v1"]],
    ["r.example:5000/a:v1", ["r.example:5000/a:v1"]],
    ["x.y.wild.example/a:v1", ["x.y.wild.example/a:v1"]],
    [`x.wild.example/a@${DIGEST}`, [`m.example/a@${DIGEST}`, `x.wild.example/a@${DIGEST}`]],
    [`docker.io/a@${DIGEST}`, [`m.example/hub/library/a@${DIGEST}`]],
  ])("%s is looked for in its mirrors and then at home", (ref, expected) => {
    expect(places(ref)).toEqual(expected);
  });

  test("a blocked registry with no mirror is refused", () => {
    expect(() => places("blocked.example/a:v1")).toThrow("blocks blocked.example");
  });

  test.each([
    ["[[registry]\n", "line 1 is not TOML"],
    ['[[registry]]\nlocation = "https://r.example"', "registry.0.location: must not have a scheme"],
    ["[registries.insecure]\nregistries = []", "version 1 format"],
  ])("a mistake in it is named: %j", (text, problem) => {
    expect(() => parseRegistriesConf(text, "the file")).toThrow(problem);
  });
});
