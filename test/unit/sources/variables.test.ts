import fc from "fast-check";
import { expect, it } from "vitest";
import { fillVariables } from "../../../src/unpack/variables.ts";

const git = (fields) => ({
  type: "git",
  git: { repository: "https://git.example/a", ref: { branch: "main" }, ...fields },
});
const http = (url, fields) => ({ type: "http", http: { url, ...fields } });
const image = (ref) => ({ type: "image", image: { ref } });

it.each([
  [image("registry.example/{team}/catalog:v1.{minor}"), image("registry.example/blue/catalog:v1.31")],
  [
    http("https://files.example?for={team}", { directory: "{team}/{team}" }),
    http("https://files.example?for=blue", { directory: "blue/blue" }),
  ],
  [git({ repository: "git@git.example:{team}.git" }), git({ repository: "git@git.example:blue.git" })],
  [git({ repository: "ssh://git@[::1]:22/{team}" }), git({ repository: "ssh://git@[::1]:22/blue" })],
  [git({ ref: { branch: "release-{minor}" } }), git({ ref: { branch: "release-31" } })],
  [git({ ref: { tag: "{team}" } }), git({ ref: { tag: "blue" } })],
])("fills %j and leaves the spec as it was", (source, filled) => {
  const before = structuredClone(source);
  expect(fillVariables(source, { team: "blue\n", minor: "31" })).toEqual(filled);
  expect(source).toEqual(before);
});

it.each([
  { type: "configMaps", configMaps: [{ name: "a", path: "{team}" }] },
  { type: "local", local: { path: "/{team}" } },
])("leaves the other fields of %j alone", (source) => {
  expect(fillVariables(source, { team: "blue" })).toEqual(source);
});

it.each([
  [
    git({ ref: { tag: "{y}" } }),
    "a",
    "git.ref.tag uses the unknown variable {y}; add it to the ConfigMap that variablesFrom names (known: x)",
  ],
  [http("https://files.example/{constructor}"), "a", "unknown variable {constructor}"],
  [http("https://files.example{x}/a"), ".other", "variable in its host"],
  [http("https://files.example:{x}"), "1", "variable in its host"],
  [git({ repository: "git@{x}:a" }), "a", "variable in its host"],
  [git({ repository: "{x}" }), "https://git.example/a", "variable in its host"],
  [image("{x}/catalog:v1"), "registry.example", "variable in its host"],
  [git({ repository: "git@git.example:{x}" }), "a@[other.example]:b", "repository: must be like"],
  [git({ repository: "ssh://git.example/{x}" }), "a@%5Bother.example%5D/b", "repository: must be like"],
  [git({ ref: { branch: "{x}" } }), "--upload-pack=x", "ref.branch: must be the name of a branch"],
  [git({ directory: "{x}" }), "../up", "directory: must not have .. as a part"],
  [image("registry.example/{x}:v1"), "Upper", "ref: must name a registry"],
  [http("https://files.example/{x}"), "{x}", "holds a brace"],
])("refuses %j with x=%j", (source, x, words) => {
  expect(() => fillVariables(source, { x })).toThrow(
    expect.objectContaining({ reason: "InvalidVariable", retry: "onChange", message: expect.stringContaining(words) }),
  );
});

it("lets no value change a URL's host", () => {
  const value = fc.string({ unit: fc.constantFrom(..."/\\@:.?#[]%a1 \t".split("")) });
  const url = fc.constantFrom("https://files.example/{x}", "https://files.example?{x}", "https://files.example{x}");
  fc.assert(
    fc.property(url, value, (template, x) => {
      let filled;
      try {
        filled = fillVariables(http(template), { x });
      } catch (error) {
        return error.reason === "InvalidVariable";
      }
      return new URL(filled.http.url).origin === "https://files.example";
    }),
    { numRuns: 500 },
  );
});
