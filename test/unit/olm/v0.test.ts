import { expect, test } from "vitest";
import { catalogSpec } from "../../../src/api/spec.ts";
import { serviceNameOf } from "../../../src/grpc/address.ts";
import { nextWrite, stateOf } from "../../../src/olm/v0/decide.ts";
import { OWNER } from "../../support/olm.ts";
import { catalogSource } from "../../support/olm-v0.ts";

const EXACT = `registry.example/index@sha256:${"0".repeat(64)}`;
const spec = catalogSpec.parse({
  source: { type: "image", image: { ref: "registry.example/index:v1" } },
  catalogSource: {},
  publish: { policy: "Automatic" },
});

function observe(source, revision) {
  const status = {
    revision: { digest: "sha256:1", resolvedSource: { type: "image", image: { ref: EXACT } }, ...revision },
    conditions: [{ type: "Serving", status: "True" }],
  };
  const catalog = { metadata: { name: "c", uid: "u" }, spec, status };
  return { catalog, sources: [source], hasService: true, namespace: "n", globalNamespace: "olm" };
}

const grpcPodConfig = { securityContextConfig: "restricted" };
const original = catalogSource(
  "c",
  { image: "registry.example/index:v1", grpcPodConfig },
  { annotations: { [OWNER]: "Catalog" } },
);
const guarded = nextWrite(observe(original)).source;
const askedBack = {
  ...guarded,
  metadata: { ...guarded.metadata, annotations: { ...guarded.metadata.annotations, [OWNER]: "CatalogSource" } },
};

test("a CatalogSource that is handed back runs the served image, by digest, in a pod as before", () => {
  const { source } = nextWrite(observe(askedBack));
  expect([source.spec, source.metadata.ownerReferences]).toEqual([
    { sourceType: "grpc", image: EXACT, grpcPodConfig },
    [],
  ]);
  expect([nextWrite(observe(source)), stateOf(observe(source)).reason]).toEqual([undefined, "NameClash"]);
});

test("one whose content is filtered is not handed back to the whole image", () => {
  const observed = observe(askedBack, { filter: { include: ["a"] } });
  expect([nextWrite(observed), stateOf(observed).message]).toEqual([
    undefined,
    expect.stringContaining("cannot be handed back"),
  ]);
});

test("every Catalog's name gives a Service name of its own", () => {
  const names = ["a.b", "a-b", "1", `${"a".repeat(70)}1`, `${"a".repeat(70)}2`].map(serviceNameOf);
  expect(new Set(names.filter((name) => /^[a-z][-a-z0-9]{0,61}[a-z0-9]$/.test(name))).size).toBe(5);
});
