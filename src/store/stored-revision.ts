import { fstatSync, type Stats } from "node:fs";
import { open, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { codeOf } from "../api/failure.ts";
import { ARCHIVE_FILES, type ArchiveFile, MANIFEST_FILE, type Manifest, type RevisionId } from "./archive.ts";
import { BadArchive } from "./bad-archive.ts";
import type { BufferPool } from "./buffers.ts";
import { RECORDS_FILE } from "./layout.ts";
import { linesOf } from "../runtime/lines.ts";
import { Meter } from "./measure.ts";
import { parseManifest, promisedFiles } from "./receive.ts";

export type StoredFile = ArchiveFile | typeof RECORDS_FILE | typeof MANIFEST_FILE;

export interface ByteRange {
  offset: number;
  length: number;
}

const STORED_FILES: StoredFile[] = [...ARCHIVE_FILES, RECORDS_FILE, MANIFEST_FILE];

/** Other errors, such as running out of file descriptors, say nothing about the bytes and must not cost a copy. */
const DAMAGE_CODES = new Set(["ENOENT", "ENOTDIR", "EISDIR", "EIO", "EBADMSG", "EUCLEAN"]);

class Damage extends Error {}

/** Whether an error means that a revision's files are gone, or are not what they were. */
export function isDamage(error: unknown): boolean {
  return error instanceof Damage || error instanceof BadArchive || DAMAGE_CODES.has(codeOf(error) ?? "");
}

/** A revision's files as they were at one moment. Reads fail rather than give bytes that were written since. */
export class StoredRevision {
  readonly id: RevisionId;
  readonly manifest: Manifest;
  readonly #folder: string;
  readonly #stats: Map<string, Stats>;
  readonly #buffers: BufferPool;

  private constructor(id: RevisionId, manifest: Manifest, folder: string, stats: Map<string, Stats>, pool: BufferPool) {
    this.id = id;
    this.manifest = manifest;
    this.#folder = folder;
    this.#stats = stats;
    this.#buffers = pool;
  }

  static async load(id: RevisionId, folder: string, buffers: BufferPool): Promise<StoredRevision> {
    const stats = await statFiles(folder);
    const manifest = parseManifest(await readFile(join(folder, MANIFEST_FILE), "utf8"));
    if (manifest.revision.digest !== id.digest) throw new Damage(`${MANIFEST_FILE} names another revision`);
    return new StoredRevision(id, manifest, folder, stats, buffers);
  }

  async verify(): Promise<void> {
    for (const [name, { bytes, digest }] of promisedFiles(this.manifest)) {
      const meter = new Meter();
      for await (const chunk of this.read(name)) meter.add(chunk);
      if (this.sizeOf(name) !== bytes || meter.finish().digest !== digest) {
        throw new Damage(`${name} does not have its recorded digest`);
      }
    }
  }

  async isUntouched(): Promise<boolean> {
    const now = await statFiles(this.#folder).catch(() => undefined);
    return STORED_FILES.every((name) => isSame(now?.get(name), this.#stats.get(name)));
  }

  sizeOf(name: StoredFile): number {
    return this.#stats.get(name)?.size ?? 0;
  }

  /** Each chunk is valid only until the next is asked for. Once begun, a read survives the revision's removal. */
  async *read(name: StoredFile, ranges = [{ offset: 0, length: this.sizeOf(name) }]): AsyncGenerator<Buffer> {
    const handle = await open(join(this.#folder, name));
    const buffer = this.#buffers.take(lengthOf(ranges));
    try {
      for (const { offset, length } of ranges) {
        for (let done = 0; done < length; ) {
          const { bytesRead } = await handle.read(buffer, 0, Math.min(buffer.length, length - done), offset + done);
          // The inode of an open file is in memory, so this does not wait for the disk.
          if (bytesRead === 0 || !isSame(fstatSync(handle.fd), this.#stats.get(name))) {
            throw new Damage(`${name} changed while it was read`);
          }
          done += bytesRead;
          yield buffer.subarray(0, bytesRead);
        }
      }
    } finally {
      this.#buffers.giveBack(buffer);
      await handle.close();
    }
  }

  lines(name: StoredFile): AsyncGenerator<string> {
    return linesOf(this.read(name));
  }
}

export function lengthOf(ranges: ByteRange[]): number {
  return ranges.reduce((sum, { length }) => sum + length, 0);
}

/** The bytes that a revision's folder takes, damaged or not. */
export async function measureFolder(folder: string): Promise<number> {
  const stats = await Promise.all(STORED_FILES.map((name) => stat(join(folder, name)).catch(() => undefined)));
  return stats.reduce((sum, file) => sum + (file?.size ?? 0), 0);
}

async function statFiles(folder: string): Promise<Map<string, Stats>> {
  return new Map(await Promise.all(STORED_FILES.map(async (name) => [name, await stat(join(folder, name))] as const)));
}

function isSame(now: Stats | undefined, before: Stats | undefined): boolean {
  if (!now || !before) return false;
  // Removing a file moves its ctime, and leaves its bytes as they were for those who have it open.
  const sameChange = now.ctimeMs === before.ctimeMs || now.nlink === 0;
  return sameChange && now.ino === before.ino && now.size === before.size && now.mtimeMs === before.mtimeMs;
}
