export interface Limits {
  /** Bytes of a source once decompressed. */
  unpackedBytes: number;
  recordBytes: number;
  files: number;
  depth: number;
  /** How many times its own size YAML aliases may expand a document to. */
  aliasExpansion: number;
}

export const DEFAULT_LIMITS: Limits = {
  unpackedBytes: 8 * 2 ** 30,
  recordBytes: 64 * 2 ** 20,
  files: 500_000,
  depth: 100,
  aliasExpansion: 100,
};

export const LIMIT_FLAGS: Record<keyof Limits, string> = {
  unpackedBytes: "--max-unpacked-bytes",
  recordBytes: "--max-record-bytes",
  files: "--max-files",
  depth: "--max-depth",
  aliasExpansion: "--max-alias-expansion",
};

/** A parsed value takes about a hundred bytes of memory, however short its text. */
export function maxValuesOf({ recordBytes }: Limits): number {
  return Math.floor(Math.max(recordBytes, DEFAULT_LIMITS.recordBytes) / 64);
}

/** A size as the limit flags take it, such as `64Mi`. */
export function formatSize(bytes: number): string {
  const power = [4, 3, 2, 1].find((candidate) => bytes >= 1024 ** candidate && bytes % 1024 ** candidate === 0);
  return power ? `${bytes / 1024 ** power}${"KMGT"[power - 1]}i` : String(bytes);
}

/** Says that input is past a limit, and which flag raises it. */
export function describeExcess(limit: keyof Limits, limits: Limits): string {
  const excess = {
    unpackedBytes: `the catalog unpacks to more than ${formatSize(limits.unpackedBytes)} bytes`,
    recordBytes: `the record is larger than ${formatSize(limits.recordBytes)} bytes`,
    files: `the catalog has more than ${limits.files} files`,
    depth: `nesting is deeper than ${limits.depth} levels`,
    aliasExpansion: `YAML aliases expand the record to more than ${limits.aliasExpansion} times its size`,
  };
  return `${excess[limit]}; if that is intended, raise ${LIMIT_FLAGS[limit]}`;
}
