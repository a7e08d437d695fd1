import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { toolPath } from "../test/support/tools.ts";

const JOB_REACH_MIB = 300;

export const seconds = (value) => `${value.toFixed(2)} s`;
export const mebibytes = (value) => `${Math.round(value)} MiB`;
export const atMost = (value, reach, unit = "x") => `${reach}${unit} or less: ${value <= reach ? "met" : "missed"}`;
export const atLeast = (value, reach) => `${reach}x or more: ${value >= reach ? "met" : "missed"}`;

export function percentile(values, share) {
  if (values.length === 0) throw new Error("Nothing was measured");
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];
}

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** The seconds that `work` takes. */
export async function timed(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

/** Measures the two in turns, so that a change in the machine's speed meets both, and gives the medians. */
export async function alternate(rounds, measureOurs, measureBaseline) {
  const [ours, baseline] = [[], []];
  for (let round = 0; round < rounds; round++) {
    baseline.push(await measureBaseline());
    ours.push(await measureOurs());
    console.error(`  ${ours.at(-1).toFixed(2)} against ${baseline.at(-1).toFixed(2)}`);
  }
  return { ours: median(ours), baseline: median(baseline) };
}

/** A line of the table. */
export function compared(work, { ours, baseline }, format, judge, reach) {
  const ratio = ours / baseline;
  const figures = { ours: format(ours), baseline: format(baseline), ratio: `${ratio.toFixed(2)}x` };
  return { work, ...figures, reach: judge?.(ratio, reach) };
}

export function jobMemory(peakMiB) {
  return { work: "the Job's peak memory", ours: mebibytes(peakMiB), reach: atMost(peakMiB, JOB_REACH_MIB, " MiB") };
}

export async function execute(program, args, options) {
  return (await promisify(execFile)(toolPath(program), args, options)).stdout.toString();
}

export async function requireDigest(chunks, sha256, subject) {
  const hash = createHash("sha256");
  for await (const chunk of chunks) hash.update(chunk);
  const actual = hash.digest("hex");
  if (actual !== sha256) throw new Error(`${subject} has the SHA-256 ${actual}, not ${sha256}`);
}

export function peakMiBOf(pid) {
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;
}

export const perSecond = (value) => `${value < 100 ? value.toFixed(1) : Math.round(value).toLocaleString("en")} req/s`;

export async function requestRate(url, flags) {
  const report = await execute("wrk", ["--threads=1", "--duration=5s", "--timeout=30s", ...flags, url]);
  if (/Non-2xx|Socket errors/.test(report)) throw new Error(`Requests failed:\n${report}`);
  return Number(/Requests\/sec:\s*([\d.]+)/.exec(report)[1]);
}
