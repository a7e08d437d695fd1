import { describe, expect, test } from "vitest";
import { DEFAULT_LIMITS } from "../../../src/fbc/limits.ts";
import { imagesIn } from "../../../src/registry/manifest.ts";
import { fakeRegistry } from "../../support/fake-registry.ts";
import { contextOf, failureOf, pull } from "../../support/image-source.ts";
import { buildImage, buildIndex, CONFIGS_LABEL, MEDIA_TYPES, tarOf } from "../../support/registry.ts";

const symlink = (linkname) => ({ type: "symlink", linkname });
const hardlink = (linkname) => ({ type: "link", linkname });
const LONG = `${"ü".repeat(90)}/${"b".repeat(200)}`;

async function unpack(options, spec, context) {
  const registry = await fakeRegistry({ image: options.descriptor ? options : await buildImage(options) });
  return pull({ ...registry.spec, ...spec }, context);
}

describe("layers", () => {
  const base = { "configs/a": "1", "configs/d/b": "1" };
  test.each([
    ["a later file wins", [base, { "configs/a": "2" }], { a: "2", "d/b": "1" }],
    ["a whiteout removes a file", [base, { "configs/.wh.a": "" }], { "d/b": "1" }],
    ["a whiteout removes a directory", [base, { "configs/.wh.d": "" }], { a: "1" }],
    ["a whiteout spares its own layer", [base, { "configs/a": "2", "configs/.wh.a": "" }], { a: "2", "d/b": "1" }],
    [
      "an opaque marker comes first",
      [base, { "configs/d/.wh..wh..opq": "", "configs/d/c": "2" }],
      { a: "1", "d/c": "2" },
    ],
    ["an opaque marker comes last", [base, { "configs/d/c": "2", "configs/.wh..wh..opq": "" }], { "d/c": "2" }],
    ["an opaque marker empties the directory", [base, { "configs/.wh..wh..opq": "" }], {}],
    ["an opaque marker is on a parent", [base, { "configs/c": "2", ".wh..wh..opq": "" }], { c: "2" }],
    ["the directory is removed and made again", [base, { ".wh.configs": "" }, { "configs/c": "3" }], { c: "3" }],
    ["a neighbour's markers", [base, { ".wh.config": "", "configs2/.wh..wh..opq": "" }], { a: "1", "d/b": "1" }],
    ["markers that name nothing", [base, { "configs/d/.wh...": "", "configs/.wh.": "" }], { a: "1", "d/b": "1" }],
    ["a file replaces a directory", [base, { "configs/d": "2" }], { a: "1", d: "2" }],
    ["a directory replaces a file", [base, { "configs/a/": "" }], { "d/b": "1" }],
    ["an implied directory replaces a file", [base, { "configs/a/x": "2" }], { "a/x": "2", "d/b": "1" }],
    ["a directory over a directory keeps it", [base, { "configs/": "", "configs/d/": "" }], { a: "1", "d/b": "1" }],
    ["a file stood in the directory's place", [base, { configs: "2" }, { "configs/c": "3" }], { c: "3" }],
    ["a pipe replaces a file", [base, { "configs/a": { type: "fifo" } }], { "d/b": "1" }],
    ["./ and / prefixes", [{ "./": "", "./configs/a": "1", "/configs//b": "1" }], { a: "1", b: "1" }],
    ["long names", [{ [`configs/${LONG}`]: "1", "configs/l": symlink(LONG) }], { [LONG]: "1", l: `-> ${LONG}` }],
    [
      "paths that leave",
      [{ "configs/a": "1", "configs/../x": "1", "configs/../../y": "1", "configsx/z": "1" }],
      { a: "1" },
    ],
    [
      "a hard link keeps what its target held",
      [{ "configs/a": "1", "configs/h": hardlink("./configs/a") }, { "configs/a": "2" }],
      { a: "2", h: "1" },
    ],
    [
      "links reach the directory from outside",
      [{ "configs/d/x": symlink("/configs/a"), "configs/y": symlink("../configs/d"), "configs/d/z": symlink("../a") }],
      { "d/x": "-> ../a", y: "-> d", "d/z": "-> ../a" },
    ],
    [
      "links that leave stay outside",
      [
        {
          "etc/p": "1",
          "configs/x": symlink("/etc/p"),
          "configs/y": symlink("../etc/p"),
          "configs/z": hardlink("etc/p"),
        },
      ],
      { x: "-> /etc/p", y: "-> ../etc/p", z: "-> /etc/p" },
    ],
  ])("apply as a runtime applies them: %s", async (_, layers, tree) => {
    expect(await unpack({ layers })).toEqual(tree);
  });

  test("a plain layer is read, even when it is called gzip", async () => {
    const layers = [
      { mediaType: "application/vnd.oci.image.layer.v1.tar", bytes: await tarOf({ "configs/a": "1" }) },
      { mediaType: MEDIA_TYPES.docker.layer, bytes: await tarOf({ "configs/b": "2" }) },
    ];
    expect(await unpack({ layers })).toEqual({ a: "1", b: "2" });
  });

  test("an unknown type is named", async () => {
    const mediaType = "application/vnd.oci.image.layer.v1.tar+gzip+encrypted";
    const failure = await failureOf(unpack({ layers: [{ mediaType, bytes: Buffer.from("x") }] }));
    expect(failure).toMatchObject({ reason: "InvalidSource", message: expect.stringContaining(mediaType) });
  });

  test("the size limit counts all layers together", async () => {
    const context = contextOf({ install: { limits: { ...DEFAULT_LIMITS, unpackedBytes: 15_000 } } });
    const layer = { "configs/a": "x".repeat(10_000) };
    expect(await unpack({ layers: [layer] }, {}, context)).toHaveProperty("a");
    expect((await failureOf(unpack({ layers: [layer, layer] }, {}, context))).reason).toBe("LimitExceeded");
  });
});

describe("the catalog's directory", () => {
  const layers = [{ "configs/a": "default", "var/label/a": "label", "own/a": "spec" }];
  const labels = { [CONFIGS_LABEL]: "/var/label/" };

  test("is the spec's, else the label's, else /configs", async () => {
    expect(await unpack({ layers, labels }, { directory: "./own" })).toEqual({ a: "spec" });
    expect(await unpack({ layers, labels })).toEqual({ a: "label" });
    expect(await unpack({ layers })).toEqual({ a: "default" });
  });

  test("may be the root", async () => {
    const image = {
      layers: [
        { a: "1", b: "1" },
        { ".wh.a": "", c: symlink("/b") },
      ],
    };
    expect(await unpack(image, { directory: "/" })).toEqual({ b: "1", c: "-> b" });
  });

  test.each([
    ["is a SQLite index", [{ db: "" }], { "operators.operatorframework.io.index.database.v1": "/db" }],
    ["is an operator bundle", [{ m: "" }], { "operators.operatorframework.io.bundle.package.v1": "a" }],
    ["has no directory /configs", [{ other: "" }]],
    ["has no directory /configs", [{ "configs/a": "1" }, { ".wh.configs": "" }]],
    ["has no directory /var/label", [...layers, { "var/.wh..wh..opq": "" }], labels],
    ["has a file at /configs, not a directory", [{ configs: "{}" }]],
    ["has a link to /data at /var, not a directory", [...layers, { var: symlink("/data") }], labels],
  ])("an image that %s says so", async (words, layers, labels) => {
    const failure = await failureOf(unpack({ layers, labels }));
    expect(failure).toEqual({ reason: "InvalidSource", retry: "onChange", message: expect.stringContaining(words) });
  });
});

describe("an index", async () => {
  const image = await buildImage({ layers: [{ "configs/a": "catalog" }] });
  const other = await buildImage({ layers: [{ "configs/a": "attestation" }] });
  const attestations = [
    { image: other, platform: { os: "unknown", architecture: "unknown" } },
    { image: other, annotations: { "vnd.docker.reference.type": "attestation-manifest" } },
    { image: other, artifactType: "application/spdx+json" },
  ];

  test("gives this platform, else another Linux, else any", () => {
    const [windows, s390x, amd64] = ["windows/amd64", "linux/s390x", "linux/amd64"]
      .map((name) => name.split("/"))
      .map(([os, architecture]) => ({ ...image.descriptor, platform: { os, architecture } }));
    expect(imagesIn([windows, s390x, amd64], "x64")[0]).toBe(amd64);
    expect(imagesIn([windows, s390x, amd64], "arm64")[0]).toBe(s390x);
    expect(imagesIn([windows], "arm64")[0]).toBe(windows);
  });

  test("never gives an attestation, and may be nested", async () => {
    const nested = buildIndex([{ image: buildIndex([...attestations, { image }]) }]);
    expect(await unpack(nested)).toEqual({ a: "catalog" });
    expect((await failureOf(unpack(buildIndex(attestations)))).message).toContain("lists no image");
  });
});

test("a schema 1 manifest is called obsolete", async () => {
  const { spec } = await fakeRegistry({
    intercept: (_, response) => response.end('{"schemaVersion":1,"fsLayers":[]}'),
  });
  expect((await failureOf(pull(spec))).message).toContain("schema 1");
});

test("hints stay within the status's bounds and keep the largest layers", async () => {
  const small = Array.from({ length: 130 }, (_, i) => ({ [`f${i}`]: "" }));
  const image = await buildImage({
    layers: [...small, { big: crypto.randomUUID() + crypto.randomUUID() }, { "configs/a": "1" }],
  });
  const [{ spec, requests }, context] = [await fakeRegistry({ image }), contextOf()];
  await pull(spec, context);
  expect(context.hints.size).toBe(128);
  for (const hint of context.hints) expect(hint.length).toBeLessThanOrEqual(71);
  requests.length = 0;
  await pull(spec, context);
  expect(requests.filter(({ url }) => url.includes(image.layers[130].descriptor.digest))).toEqual([]);
});
