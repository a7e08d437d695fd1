import { randomUUID } from "node:crypto";
import { accessSync, constants, createWriteStream, realpathSync, type Stats, statSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { codeOf, messageOf } from "../api/failure.ts";
import { printable, printableJson } from "../runtime/printable.ts";
import { UsageError } from "./usage-error.ts";

/** Writes to standard output. A reader that has seen enough, such as `head`, is no error. */
export async function print(content: Readable | string, signal?: AbortSignal): Promise<void> {
  try {
    await pipeline(typeof content === "string" ? [content] : content, process.stdout, { signal, end: false });
  } catch (error) {
    if (codeOf(error) !== "EPIPE") throw error;
  }
}

export function printJson(value: unknown, signal?: AbortSignal): Promise<void> {
  return print(`${printableJson(JSON.stringify(value, null, 2))}\n`, signal);
}

/** Records go to a pipe or a file byte for byte. On a terminal they are the same JSON, with more of it escaped. */
export function printRecords(records: Readable, signal: AbortSignal): Promise<void> {
  if (!process.stdout.isTTY) return print(records, signal);
  return print(records.setEncoding("utf8").map(printableJson), signal);
}

/** A message for people, on standard error. */
export function tell(message: string): void {
  process.stderr.write(`${printable(message)}\n`);
}

/** Checks at once that the file can be written, and returns what replaces it whole or not at all. */
export function outputFile(path: string): (content: Readable, signal: AbortSignal) => Promise<void> {
  const existing = checkWritable(path);
  // Renaming over a device or a pipe would replace it.
  if (existing && !existing.isFile())
    return (content, signal) => pipeline(content, createWriteStream(path), { signal });
  const target = existing ? realpathSync(path) : path;
  return async (content, signal) => {
    const partial = join(dirname(target), `.partial-${randomUUID()}`);
    try {
      await pipeline(content, createWriteStream(partial, { mode: existing?.mode }), { signal });
      await rename(partial, target);
    } finally {
      await rm(partial, { force: true });
    }
  };
}

function checkWritable(path: string): Stats | undefined {
  let existing: Stats | undefined;
  try {
    existing = statSync(path, { throwIfNoEntry: false });
    accessSync(existing && !existing.isFile() ? path : dirname(path), constants.W_OK);
  } catch (error) {
    const why = codeOf(error) === "ENOENT" ? "its directory does not exist" : messageOf(error);
    throw new UsageError(`cannot write ${path}: ${why}`);
  }
  if (existing?.isDirectory() || /(^|\/)$/.test(path)) throw new UsageError(`cannot write "${path}": name a file`);
  return existing;
}
