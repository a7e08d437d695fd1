import { describe, expect, test } from "vitest";
import { file, unpack } from "../../support/pipeline.ts";

const read = async (content, options) => (await unpack([file("c", content)], options)).text;
const refusal = (content, options) => read(content, options).then(expect.unreachable, (error) => error);
const utf16 = (text) => Buffer.from(text, "utf16le");

const YAML = "schema: a\ntext: |\n  é😀\n---\nschema: b\n";
const JSON_STREAM = '{\n"schema": "a",\n"text": "é😀\\n"\n}\n{"schema": "b"}\n';
const RECORDS = '{"schema":"a","text":"é😀\\n"}\n{"schema":"b"}\n';

describe.each([
  ["YAML", YAML],
  ["JSON", JSON_STREAM],
])("%s gives the same records", (_, text) => {
  test.each([
    ["with a byte-order mark", `\ufeff${text}`],
    ["with CRLF", text.replaceAll("\n", "\r\n")],
    ["with CR", text.replaceAll("\n", "\r")],
    ["with no last newline", text.trimEnd()],
    ["after blank lines", `\n\n${text}`],
    ["as UTF-16LE", utf16(`\ufeff${text}`)],
    ["as UTF-16BE", utf16(`\ufeff${text}`).swap16()],
  ])("%s", async (_, content) => {
    expect(await read(content)).toBe(RECORDS);
  });
});

test.each([
  ["JSON records between YAML separators", '{"schema":"a"}\n---\n{"schema":"b"}\n'],
  ["joined JSON files with byte-order marks", '\ufeff{"schema":"a"}\n\ufeff{"schema":"b"}'],
  ["joined YAML files with byte-order marks", "\ufeff---\nschema: a\n\ufeff---\nschema: b\n"],
  ["joined arrays", '[{"schema":"a"}]\n[]\n[{"schema":"b"}]'],
  ["a directive and end markers", "%YAML 1.1\n---\nschema: a\n...\n---\nschema: b\n...\n"],
  ["indented YAML", "  schema: a\n---\n  schema: b"],
  ["flow YAML with a brace in a comment", "{schema: a # }\n}\n---\n{schema: 'b'}"],
])("%s are read", async (_, content) => {
  expect(await read(content)).toBe('{"schema":"a"}\n{"schema":"b"}\n');
});

test.each([
  ["123e4567", '"123e4567"'],
  ["0xFFFFFFFFFFFFFFFFF", '"0xFFFFFFFFFFFFFFFFF"'],
  ["-0.0", "-0"],
  ["!custom 5", '"5"'],
  ["!!float 1", "1"],
  ["!!binary aGk=", '"hi"'],
  ["!!timestamp 2024-01-02", '"2024-01-02"'],
  ['{"null": 1}', '{"null":1}'],
])("the YAML value %s is %s", async (written, json) => {
  expect(await read(`v: ${written}\n`)).toBe(`{"v":${json}}\n`);
});

test.each([
  ["Latin-1", Buffer.from("schema: a\n---\nb: 1\nc: caf\xe9\n", "latin1"), /^c:4: .*save the file as UTF-8/],
  ["Latin-1 in JSON", Buffer.from('{\n"a": "caf\xe9"}', "latin1"), /^c:2: .*UTF-8/],
  ["half a surrogate pair in UTF-16", utf16("\ufeffa: 1\nb: \ud83d\n"), /^c: .*UTF-8/],
  ["UTF-16 cut in a character", utf16("\ufeffa: 1\nb: cd").subarray(0, -1), /^c: .*UTF-8/],
  ["UTF-16LE with no mark", utf16(YAML), /^c:1: .*save the file as UTF-8/],
  ["UTF-16BE with no mark", utf16(JSON_STREAM).swap16(), /^c:1: .*save the file as UTF-8/],
  ["a binary file", Buffer.from("\x89PNG\r\n\x1a\n\0\0", "latin1"), /^c:3: .*\.indexignore/],
  ["prose", "# Title\n\nSome words.\n", /^c:3: expected a record.*\.indexignore/],
  ["a YAML list", "- schema: a\n", /^c:1: .*put "---" between records/],
  ["a number as a name", "schema: a\nx:\n  name: b\nname: 4.10\n", /^c:4: .*name: "4\.10"/],
  ["a null package", '{"schema": "a",\n"package": null}', /^c:2: package must be text/],
  ["a slash in a package's name", "schema: olm.package\nname: x/y\n", /^c:2: name "x\/y" may not hold/],
  ["a step up in a name", "schema: a\nname: x/../../y\n", /^c:2: name "x\/..\/..\/y" may not have/],
  ["a package named ..", '{"package": ".."}', /^c:1: package "\.\." may not/],
  ["a slash in a schema", "schema: ../a\n", /^c:1: schema /],
  ["content after a separator", "a: 1\n--- b: 2\n", /^c:2: only a comment/],
  ["content after an end marker", "a: 1\n...\nb: 2\n", /^c:2: a second document/],
  ["a code fence", "```yaml\nschema: a\n```\n", /^c:1: this is a Markdown code fence/],
  ["a no-break space", "a: 1\nschema:\u00a0a\nb: 2\n", /^c:2: .*no-break space/],
  ["a record after a no-break space", 'a: 1\n---\n\u00a0{"schema":"b"}\n', /^c:3: expected a record/],
  ["a record after an ideographic space", '\u3000{"schema":"a"}\n', /^c:1: expected a record/],
  ["a comment above JSON", '// note\n{"a":1}', /^c:1: JSON has no comments/],
  ["a comment in the first JSON record", '{"a": 1, // note\n"b": 2}', /^c:1: JSON has no comments/],
  ["infinity", "a: 1\nb: .inf\n", /^c:2: JSON has no infinity/],
  ["a JSON number out of range", '{"a": 1e999}', /^c:1: a number/],
  ["a null key", "a:\n  ~: 1\n", /^c:2: a key is null/],
  ["a template", "a: 1\nb: {{ .Values.b }}\n", /^c:2: .*render it first/],
  ["a missing comma in the first record", '{\n"a": "b"\n"c": 1}', /^c:3: invalid JSON: expected ","/],
  ["a last comma in a later record", '{}\n{}\n{"a": 1,\n}', /^c:4: invalid JSON: expected a key/],
  ["an unclosed string", '{}\n{}\n{"a": "b,\n"c": 1}', /^c:3: invalid JSON: expected a closing quote/],
  ["text after records", "{}\n{}\n\nrest", /^c:4: invalid JSON: expected a record/],
  ["an unclosed array", "[{},\n{}", /^c:2: invalid JSON: expected "," or "]"/],
  ["an array of numbers", "[\n1]", /^c:2: invalid JSON: expected a record/],
])("%s is refused with its line and a fix", async (_, content, message) => {
  expect(await refusal(content)).toMatchObject({
    reason: "UnreadableCatalog",
    message: expect.stringMatching(message),
  });
});

describe("a long base64 value", () => {
  const data = "QUJD".repeat(500);
  const object = (value) => `properties:\n- type: olm.bundle.object\n  value:${value}\n`;
  const objectOf = (value) => ({ properties: [{ type: "olm.bundle.object", value }] });
  const json = JSON.stringify(objectOf({ data }));

  test.each([
    ["in JSON", json, objectOf({ data })],
    ["with padding", json.replace(data, `${data}QQ==`), objectOf({ data: `${data}QQ==` })],
    ["with an escape", json.replace(data, `${data}QUJ\\/`), objectOf({ data: `${data}QUJ/` })],
    ["under a key that is given again", json.replace("}}", ',"data":"QQ=="}}'), objectOf({ data: "QQ==" })],
    ["in YAML", object(`\n    data: ${data}`), objectOf({ data })],
    ["continued", object(`\n    data: ${data}\n      more`), objectOf({ data: `${data} more` })],
    [
      "that is merged elsewhere",
      `${object(` &a\n    data: ${data}`)}v: {<<: *a}`,
      { ...objectOf({ data }), v: { data } },
    ],
  ])("is read exactly as an embedded object %s", async (_, text, record) => {
    expect(JSON.parse(await read(text))).toEqual(record);
  });

  test.each([
    ["as a scalar", `v:\n  data: ${data}\n`, { data }],
    ["inside a block scalar", `v: |\n  data: ${data}\n`, `data: ${data}\n`],
    ["inside a quoted scalar", `v: "a\n  data: ${data}\n  b"\n`, `a data: ${data} b`],
    ["continued on the next line", `v:\n  data: ${data}\n    more\n`, { data: `${data} more` }],
    ["in a comment", `v: 1 # data: ${data}\n`, 1],
    ["under an anchor", `v:\n- &a\n  data: ${data}\n- *a\n`, [{ data }, { data }]],
    ["beside text like a marker", `v:\n- LongScalarNumber0 # data: ${data}\n`, ["LongScalarNumber0"]],
  ])("is read exactly in YAML %s", async (_, yaml, value) => {
    expect(JSON.parse(await read(yaml)).v).toEqual(value);
  });
});

describe("limits", () => {
  const nested = (levels) => `${'{"a":'.repeat(levels)}1${"}".repeat(levels)}`;
  const nestedYaml = (levels) => `${Array.from({ length: levels }, (_, i) => `${" ".repeat(i)}a:`).join("\n")} 1`;

  test.each([nested, nestedYaml])("nesting may reach the limit and not pass it (%#)", async (make) => {
    expect(await read(make(100))).toBe(`${nested(100)}\n`);
    expect(await refusal(make(101))).toMatchObject({
      reason: "LimitExceeded",
      message: expect.stringContaining("--max-depth"),
    });
  });

  test.each([
    ["--max-record-bytes", `{}\n{"a": "${"x".repeat(100)}"}`, { recordBytes: 100 }],
    ["--max-record-bytes", `a: 1\n---\na: ${"x".repeat(100)}`, { recordBytes: 100 }],
    ["--max-unpacked-bytes", "{}\n".repeat(50), { unpackedBytes: 100 }],
    ["--max-depth", "a: &a [*a]", {}],
    ["--max-alias-expansion", `a: &a ${"x".repeat(100)}\nb: [*a, *a, *a]`, { aliasExpansion: 2 }],
  ])("input past %s is refused by that name (%#)", async (flag, content, limits) => {
    expect(await refusal(content, { limits })).toMatchObject({
      reason: "LimitExceeded",
      retry: "onChange",
      message: expect.stringContaining(flag),
    });
  });
});

test("a record indented by no-break spaces is a finding, and is not taken for an empty document", async () => {
  const { findings } = await unpack([file("c", "schema: a\n---\n\u00a0schema: b\n\u00a0name: c\n")]);
  expect(findings).toMatchObject([{ rule: "record-missing-schema", file: "c", line: 3 }]);
});

test("a slash may stand in a schema, and in the name of what is not a package", async () => {
  const text = '{"name":"x/y","schema":"example.com/v1"}\n';
  expect((await unpack([file("c", text)])).text).toBe(text);
});
