import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { parseSize } from "../../../src/cli/flags/limits.ts";
import { showProgress } from "../../../src/cli/progress.ts";
import { canonicalLines, generateCatalog, packageRecords, temporaryDirectory } from "../../support/catalogs.ts";
import { waitFor } from "../../support/wait.ts";

const CLI = join(import.meta.dirname, "../../../dist/cli.js");
const input = (name) => join(import.meta.dirname, "../../cases", name, "input");
const expected = (name) => readFileSync(join(input(name), "../expected.jsonl"), "utf8");

function start(args, nodeFlags = []) {
  const scratch = temporaryDirectory();
  const child = spawn(process.execPath, [...nodeFlags, CLI, ...args], { env: { TMPDIR: scratch } });
  const ended = Promise.all([once(child, "close"), text(child.stderr)]);
  return { child, end: ended.then(([[code], stderr]) => ({ code, stderr, left: readdirSync(scratch) })) };
}

async function run(args, nodeFlags) {
  const { child, end } = start(args, nodeFlags);
  return { stdout: await text(child.stdout), ...(await end) };
}

function catalogOf(content) {
  const directory = temporaryDirectory();
  writeFileSync(join(directory, "catalog"), content);
  return directory;
}

describe("unpack", () => {
  test("prints the records and nothing else", async () => {
    const result = await run(["unpack", input("yaml-crlf")]);
    expect(result).toEqual({ code: 0, stdout: expected("yaml-crlf"), stderr: "", left: [] });
  });

  test("prints no records for a broken rule, unless lenient", async () => {
    const stderr = expect.stringContaining("[channel-multiple-heads]");
    const args = ["unpack", input("rule-two-heads")];
    expect(await run(args)).toEqual({ code: 1, stdout: "", stderr, left: [] });
    const lenient = await run([...args, "--validation", "lenient"]);
    expect(lenient).toMatchObject({ code: 0, stdout: expected("rule-two-heads"), stderr });
  });

  test("replaces the output file only on success", async () => {
    const directory = catalogOf("before");
    const output = join(directory, "catalog");
    expect((await run(["unpack", input("json-truncated"), "-o", output])).code).toBe(1);
    expect(readFileSync(output, "utf8")).toBe("before");
    expect(await run(["unpack", input("rule-valid"), "-o", output])).toMatchObject({ code: 0, stdout: "" });
    expect([readFileSync(output, "utf8"), readdirSync(directory)]).toEqual([expected("rule-valid"), ["catalog"]]);
  });

  test.each([
    ["-o", "/no/such/directory/out"],
    ["--max-files", "many"],
    ["--include", ""],
  ])("takes %s %j for a wrong call", async (...flag) => {
    expect(await run(["unpack", input("rule-valid"), ...flag])).toMatchObject({ code: 2, stdout: "" });
  });

  test("filters packages and warns of a name that matches nothing", async () => {
    const source = catalogOf(canonicalLines(["a", "b", "c"].flatMap((name) => packageRecords(name))));
    expect(await run(["unpack", source, "--include", "a,b", "--include", "z", "--exclude", "b"])).toMatchObject({
      code: 0,
      stdout: canonicalLines(packageRecords("a")),
      stderr: 'warning: include has "z", which matches no package [filter-matches-nothing]\n',
    });
  });

  test("ends quietly when its reader leaves", async () => {
    const source = temporaryDirectory();
    generateCatalog(source, { bundleBytes: 150_000 });
    const { child, end } = start(["unpack", source]);
    child.stdout.once("data", () => child.stdout.destroy());
    expect(await end).toEqual({ code: 0, stderr: "", left: [] });
  });

  test("leaves nothing behind on Ctrl-C", async () => {
    const server = createServer((_, response) => response.write('{"schema": "note"}\n')).listen(0, "127.0.0.1");
    onTestFinished(() => server.close().closeAllConnections());
    await once(server, "listening");
    const directory = temporaryDirectory();
    const url = `http://127.0.0.1:${server.address().port}/catalog.json`;
    const { child, end } = start(["unpack", url, "-o", join(directory, "out")]);
    await once(server, "request");
    child.kill("SIGINT");
    expect(await end).toEqual({ code: 130, stderr: "", left: [] });
    expect(readdirSync(directory)).toEqual([]);
  });
});

test.each(["-o=json", "-ojson", "--output=json", "--output json"])("%s chooses JSON, as in kubectl", async (flag) => {
  const { stdout } = await run(["validate", input("rule-valid"), ...flag.split(" ")]);
  expect(JSON.parse(stdout)).toEqual({ findings: [] });
});

test("the = after a short flag is no part of a file's name, and nothing after -- is a flag", async () => {
  const output = join(temporaryDirectory(), "a=b");
  await run(["unpack", input("rule-valid"), `-o=${output}`]);
  expect(readFileSync(output, "utf8")).toBe(expected("rule-valid"));
  expect((await run(["validate", "--", "-o=json"])).stderr).toContain("-o=json");
});

describe("validate", () => {
  test("prints each finding with its place and rule, and fails only if there is one", async () => {
    expect(await run(["validate", input("rule-valid")])).toMatchObject({ code: 0, stdout: "" });
    expect(await run(["validate", input("rule-bad-image")])).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/^catalog\.json:24: .+ \[bundle-invalid-image\]\n$/),
    });
  });

  test("gives JSON for an unreadable file too", async () => {
    const { code, stdout } = await run(["validate", input("numeric-name"), "--format", "json"]);
    expect(code).toBe(1);
    expect(JSON.parse(stdout).findings).toMatchObject([{ rule: "file-unreadable", file: "c.yaml", line: 7 }]);
  });
});

describe("diff", () => {
  test("compares two sources as text or JSON, broken rules or not", async () => {
    const args = ["diff", input("rule-valid"), input("rule-two-heads")];
    expect(await run([...args, "--detail"])).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/stranded +stable: a\.v1\.1\.0/),
      stderr: expect.stringContaining("the second catalog has 1 finding"),
    });
    const { packages } = JSON.parse((await run([...args, "--format", "json"])).stdout);
    expect(packages.changed).toMatchObject([{ name: "a", channels: { changed: ["stable"] } }]);
  });

  test("says which source is unreadable", async () => {
    const { code, stderr } = await run(["diff", input("rule-valid"), input("stray-readme")]);
    expect([code, stderr]).toEqual([1, expect.stringContaining("in the second catalog: README.md:3: ")]);
  });
});

describe("with a heap of 64 MB", () => {
  const CAP = ["--max-old-space-size=64"];
  const levels = (line) => Array.from({ length: 40 }, (_, i) => line(`a${i + 1}`, `*a${i}`)).join("\n");
  const keys = Array.from({ length: 5000 }, (_, i) => `k${i}: 1`).join(", ");

  test.each([
    ["--max-alias-expansion", () => `a0: &a0 [x]\n${levels((name, last) => `${name}: &${name} [${last}, ${last}]`)}`],
    ["--max-alias-expansion", () => `a: &a {${keys}}\nb:\n${"- <<: *a\n".repeat(5000)}`],
    ["--max-depth", () => `a: ${"[".repeat(1e6)}`],
    ["--max-depth", () => `{"a": ${"[".repeat(5e6)}${"]".repeat(5e6)}}`],
    ["--max-depth", () => `{}{}{"a": ${"[".repeat(5e6)}${"]".repeat(5e6)}}`],
    ["--max-record-bytes", () => " ".repeat(70 * 2 ** 20)],
    ["--max-record-bytes", () => `{"a": "${"x".repeat(70 * 2 ** 20)}"}`],
  ])("input past %s is refused (%#)", async (flag, content) => {
    const result = await run(["unpack", catalogOf(content())], CAP);
    expect(result).toEqual({ code: 1, stdout: "", stderr: expect.stringContaining(flag), left: [] });
  });

  test("one file of twice that is read", async () => {
    const source = catalogOf("");
    const line = canonicalLines([{ schema: "note", text: "word ".repeat(50_000) }]);
    const wanted = createHash("sha256");
    for (let i = 0; i < 540; i++) {
      appendFileSync(join(source, "catalog"), line);
      wanted.update(line);
    }
    const { child, end } = start(["unpack", source], CAP);
    const got = createHash("sha256");
    for await (const chunk of child.stdout) got.update(chunk);
    expect([(await end).code, got.digest("hex")]).toEqual([0, wanted.digest("hex")]);
  });
});

test("sizes are read as Kubernetes writes them", () => {
  expect(["100", "64Mi", "1.5GiB", "2k", "5 MB"].map(parseSize)).toEqual([100, 2 ** 26, 1.5 * 2 ** 30, 2000, 5e6]);
  for (const wrong of ["", "0", "-1", "64m", "Mi", "1e3"]) expect(() => parseSize(wrong)).toThrow("64Mi");
});

test("progress is drawn and wiped on a terminal, and absent elsewhere", async () => {
  const [terminal, pipe] = [true, false].map((isTTY) => {
    const written = [];
    return { written, ...showProgress({ isTTY, write: (part) => written.push(part) }, () => "Reading") };
  });
  await waitFor(() => terminal.written.length > 0);
  for (const each of [terminal, pipe]) each.end();
  expect([terminal.written[0], terminal.written.at(-1)]).toEqual(["\r\x1b[KReading", "\r\x1b[K"]);
  expect(pipe.written).toEqual([]);
});
