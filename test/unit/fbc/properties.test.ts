import fc from "fast-check";
import yaml from "js-yaml";
import semver from "semver";
import { expect, test } from "vitest";
import { base64End, isBase64 } from "../../../src/fbc/read/base64.ts";
import { readBatch } from "../../../src/fbc/pipeline/batch.ts";
import { DEFAULT_LIMITS } from "../../../src/fbc/limits.ts";
import { findJsonFault } from "../../../src/fbc/read/json.ts";
import { refusalOf } from "../../../src/fbc/read/refusal.ts";
import { Splitter } from "../../../src/fbc/read/splitter.ts";
import { compareVersions, parseVersion } from "../../../src/fbc/versions/version.ts";

const check = (...property) =>
  fc.assert(fc.property(...property), { seed: 1, numRuns: Number(process.env.PROPERTY_RUNS ?? 500) });

/** The canonical text of a file that arrives cut at `cuts`, or its refusal. */
function read(content, cuts = []) {
  const bytes = Buffer.from(content);
  const ends = [...cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  const splitter = new Splitter(DEFAULT_LIMITS);
  let text = "";
  try {
    for (const [i, end] of ends.entries()) {
      for (const document of splitter.push(bytes.subarray(ends[i - 1] ?? 0, end), i === ends.length - 1)) {
        const runs = [[{ ...document, start: 0, end: document.bytes.length }]];
        const result = readBatch({ bytes: document.bytes, runs }, { limits: DEFAULT_LIMITS });
        if (result.runs[0].refusal) return result.runs[0].refusal;
        text += Buffer.from(result.records).toString();
      }
    }
  } catch (error) {
    return refusalOf(error);
  }
  return text;
}

const value = fc.jsonValue({ maxDepth: 3, stringUnit: "binary" }).map((each) => JSON.parse(JSON.stringify(each)));
const records = fc.array(fc.record({ schema: fc.constant("example"), value }), { maxLength: 4 });
const asJson = (list) => list.map((record) => JSON.stringify(record, null, 1)).join("\n");
const asArray = (list) => JSON.stringify(list, null, 1);
const asYaml = (list) => list.map((record) => `---\n${yaml.dump(record, { forceQuotes: true })}`).join("");
const savings = [
  (text) => text,
  (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`,
  (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le").swap16(),
];
const cuts = fc.array(fc.nat(), { maxLength: 40, size: "max" });
const fragments = [
  ..."{}[]\",:\\ \n\r\t#-?|>!%'01\ufeffé".split(""),
  "---",
  "...",
  "a: ",
  "- ",
  "&a ",
  "*a",
  "<<: ",
  '"a":',
  "{}",
];
const noise = fc.oneof(
  fc.uint8Array({ maxLength: 60 }),
  fc.array(fc.constantFrom(...fragments), { maxLength: 25, size: "max" }).map((parts) => parts.join("")),
  fc
    .tuple(records, fc.constantFrom(asJson, asYaml, asArray), fc.nat(), fc.constantFrom("", ...fragments))
    .map(([list, write, at, part]) => {
      const text = write(list);
      return text.slice(0, at % (text.length + 1)) + part + text.slice((at % (text.length + 1)) + 1);
    }),
);

test("any chunking and any way of saving gives the same records", () => {
  check(
    records,
    fc.constantFrom(asJson, asArray, asYaml),
    fc.constantFrom(...savings),
    cuts,
    (list, write, save, at) => {
      expect(read(save(write(list)), at)).toBe(read(asJson(list)));
    },
  );
});

test("JSON and YAML of the same value give the same bytes, which hold that value", () => {
  check(records, (list) => {
    const text = read(asYaml(list));
    expect(text).toBe(read(asJson(list)));
    expect(JSON.parse(`[${text.trimEnd().replaceAll("\n", ",")}]`)).toEqual(list);
  });
});

test("a line break in a string counts towards the line of what follows", () => {
  const splitter = new Splitter(DEFAULT_LIMITS);
  const documents = splitter.push(Buffer.from('{}\n{}\n{"a": "x\ny"}\n{}'), true);
  expect([...documents].map(({ line }) => line)).toEqual([1, 2, 3, 5]);
});

test("canonical output read again is unchanged", () => {
  check(records, (list) => {
    const text = read(asJson(list));
    expect(read(text)).toBe(text);
  });
});

test("arbitrary bytes give records or a located refusal, the same in any chunking", () => {
  check(noise, cuts, (content, at) => {
    const result = read(content);
    expect(result).toSatisfy((it) => (typeof it === "string" ? read(it) === it : it.line > 0));
    expect(read(content, at)).toEqual(result);
  });
});

test("a fault is located in exactly the JSON that JSON.parse refuses", () => {
  check(value, fc.nat(), fc.constantFrom("", ...'{}[]",:\\ 0-.ex'.split("")), (each, seed, character) => {
    const valid = JSON.stringify([each]);
    const at = 1 + (seed % (valid.length - 2));
    const text = valid.slice(0, at) + character + valid.slice(at + 1);
    const parses = (length) => {
      try {
        return Boolean(JSON.parse(text.slice(0, length)));
      } catch {
        return false;
      }
    };
    const startsWithValue = Array.from({ length: text.length }, (_, i) => i + 1).some(parses);
    expect(findJsonFault(text, 1) === undefined).toBe(startsWithValue);
  });
});

test("the fast test for base64 agrees with its grammar", () => {
  const character = fc.oneof(
    { arbitrary: fc.constantFrom(..."Az9+/".split("")), weight: 8 },
    fc.constantFrom(...'==-_ \n"Łé\0'.split("")),
  );
  check(fc.constantFrom(0, 16383, 16384), fc.array(character, { maxLength: 8 }), (groups, tail) => {
    const text = "QUJD".repeat(groups) + tail.join("");
    const isValid = text.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(text);
    expect(isBase64(text)).toBe(isValid);
    expect(base64End(Buffer.from(text), 0) === Buffer.byteLength(text)).toBe(isValid);
  });
});

test("an embedded object gives the same record and facts whether or not it goes round the parser", () => {
  const manifest = fc.tuple(fc.constantFrom("ClusterServiceVersion", "Service"), fc.nat(1500)).map(([kind, length]) => {
    const spec = { installModes: [{ type: "OwnNamespace", supported: true }], description: "x".repeat(length) };
    return Buffer.from(JSON.stringify({ apiVersion: "v1", kind, spec })).toString("base64");
  });
  const readOne = (format, text) => {
    const bytes = Buffer.from(text);
    const runs = [[{ format, line: 1, start: 0, end: bytes.length }]];
    const { records: written, runs: found } = readBatch({ bytes, runs }, { limits: DEFAULT_LIMITS });
    return [Buffer.from(written).toString(), found];
  };
  check(fc.array(manifest, { maxLength: 3 }), fc.constantFrom("", "example.com/a:1"), (objects, image) => {
    const properties = objects.map((data) => ({ type: "olm.bundle.object", value: { data } }));
    const record = { schema: "olm.bundle", name: "a.v1", package: "a", image, properties };
    const whole = readOne("json", JSON.stringify(record).replaceAll('"data":', '"data" :'));
    expect(readOne("json", JSON.stringify(record))).toEqual(whole);
    expect(readOne("yaml", yaml.dump(record, { lineWidth: -1 }))).toEqual(whole);
  });
});

test("versions are ordered as semver orders them", () => {
  const number = fc.constantFrom(0, 1, 9, 10);
  const version = fc
    .tuple(number, number, fc.array(fc.constantFrom("0", "9", "10", "a", "B", "1a", "-"), { maxLength: 3 }))
    .map(([major, patch, tags]) => `${major}.0.${patch}${tags.length > 0 ? `-${tags.join(".")}` : ""}`);
  check(version, version, (a, b) => {
    expect(Math.sign(compareVersions(parseVersion(a), parseVersion(b)))).toBe(semver.compare(a, b));
  });
});
