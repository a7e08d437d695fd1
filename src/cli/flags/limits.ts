import { type Command, InvalidArgumentError, Option } from "commander";
import { DEFAULT_LIMITS, formatSize, LIMIT_FLAGS, type Limits } from "../../fbc/limits.ts";

export interface LimitOptions {
  maxUnpackedBytes?: number;
  maxRecordBytes?: number;
  maxFiles?: number;
  maxDepth?: number;
  maxAliasExpansion?: number;
}

/** A record must fit in one string, and its nesting on the stack. */
const LARGEST_RECORD = 500 * 2 ** 20;
const DEEPEST = 1000;

export function addLimitFlags(command: Command): Command {
  const size = (limit: keyof Limits, description: string, most?: number): Option =>
    new Option(`${LIMIT_FLAGS[limit]} <size>`, description)
      .argParser((text) => atMost(parseSize(text), most))
      .default(DEFAULT_LIMITS[limit], formatSize(DEFAULT_LIMITS[limit]));
  const count = (limit: keyof Limits, description: string, most?: number): Option =>
    new Option(`${LIMIT_FLAGS[limit]} <n>`, description)
      .argParser((text) => atMost(parseCount(text), most))
      .default(DEFAULT_LIMITS[limit]);
  const options = [
    size("unpackedBytes", "the most that a source may unpack to"),
    size("recordBytes", "the largest record", LARGEST_RECORD),
    count("files", "the most files and links"),
    count("depth", "the deepest nesting of a record or a path", DEEPEST),
    count("aliasExpansion", "how many times its size YAML aliases may make a record"),
  ];
  for (const option of options) command.addOption(option.helpGroup("Limits:"));
  return command;
}

export function limitsFrom(options: LimitOptions): Limits {
  return {
    unpackedBytes: options.maxUnpackedBytes ?? DEFAULT_LIMITS.unpackedBytes,
    recordBytes: options.maxRecordBytes ?? DEFAULT_LIMITS.recordBytes,
    files: options.maxFiles ?? DEFAULT_LIMITS.files,
    depth: options.maxDepth ?? DEFAULT_LIMITS.depth,
    aliasExpansion: options.maxAliasExpansion ?? DEFAULT_LIMITS.aliasExpansion,
  };
}

/** Bytes from `1048576`, `64Mi`, `1.5GiB` or `500MB`. As in Kubernetes, `M` is 1000² and `Mi` is 1024². */
export function parseSize(text: string): number {
  const [, number, prefix, binary] = /^(\d+(?:\.\d+)?) ?(?:([kKMGT])(i)?)?B?$/.exec(text) ?? [];
  const power = prefix ? "KMGT".indexOf(prefix.toUpperCase()) + 1 : 0;
  const bytes = Math.floor(Number(number) * (binary ? 1024 : 1000) ** power);
  if (Number.isSafeInteger(bytes) && bytes > 0) return bytes;
  throw new InvalidArgumentError("Give a size above zero, such as 1048576, 64Mi or 8Gi.");
}

export function parseCount(text: string): number {
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number above zero.");
}

function atMost(value: number, most = Number.POSITIVE_INFINITY): number {
  if (value <= most) return value;
  throw new InvalidArgumentError(`The most that it can be is ${formatSize(most)}.`);
}
