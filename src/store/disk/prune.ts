// Frees the room of the chunks that nothing needs. No delivery may be under way.
import { ignoringFullDisk } from "../../api/failure.ts";
import { lengthOf } from "../format/range.ts";
import type { ChunkStore } from "./chunk-store.ts";
import { discard } from "./files.ts";
import type { Layout } from "./layout.ts";
import type { Pack, Place } from "./pack.ts";

/** The share of a pack that may be unused. */
const MAX_WASTE = 0.05;
/** Each update adds a small pack. So many are merged into one. */
const MAX_SMALL_PACKS = 8;
const SMALL_PACK_BYTES = 2 ** 20;
/** The most that is moved at once. */
const STEP_BYTES = 8 * 2 ** 20;

interface Usage {
  pack: Pack;
  used: Place[];
}

/** Spares the packs of running Jobs. Gives whether nothing is left to do later. */
export async function prune(chunks: ChunkStore, layout: Layout, isRunning: (job: string) => boolean): Promise<boolean> {
  const needed = chunks.needed();
  const settled = [...chunks.packs].filter(({ job }) => job === undefined || !isRunning(job));
  const isLast = chunks.isIdle && settled.length === chunks.packs.size;
  const isUsed = (place: Place): boolean => needed.has(place.id) && chunks.locate(place.id) === place;
  const usage = settled.map((pack) => ({ pack, used: pack.places.filter(isUsed) }));
  const sound = usage.filter(({ pack }) => !pack.isDamaged);
  const kept = sound.filter(({ used }) => used.length > 0);
  const wasteful = kept.filter(isWasteful).sort((a, b) => lengthOf(a.used) - lengthOf(b.used));
  const small = kept.filter((it) => !isWasteful(it) && lengthOf(it.used) < SMALL_PACK_BYTES);
  // While a chunk is missing, a damaged pack stays where someone can put it right.
  const damaged = [...needed].every((id) => chunks.has(id)) ? usage.filter(({ pack }) => pack.isDamaged) : [];

  const hadRoom: boolean[] = [];
  for (const { pack, used } of sound) if (used.length === 0) await retire(chunks, pack, discard);
  for (const each of wasteful) hadRoom.push(await compact(chunks, layout, each));
  if (small.length > MAX_SMALL_PACKS) hadRoom.push(await replace(chunks, small, discard));
  for (const each of damaged) hadRoom.push(await replace(chunks, [each], (path) => layout.setAside(path)));
  return isLast && !hadRoom.includes(false);
}

function isWasteful({ pack, used }: Usage): boolean {
  return lengthOf(used) < (1 - MAX_WASTE) * lengthOf(pack.places);
}

/**
 * Moves the used chunks at a pack's end into a new pack, cuts the end off, and repeats. Each step gives back at least
 * the room that it took, so room for one chunk is enough, and the store's reserve has that.
 */
async function compact(chunks: ChunkStore, layout: Layout, { pack, used }: Usage): Promise<boolean> {
  const rest = [...used];
  for (let step = STEP_BYTES; ; ) {
    const last = rest.at(-1);
    if (!last) return retire(chunks, pack, discard).then(() => true);
    if (last !== pack.places.at(-1)) {
      pack.places = pack.places.slice(0, pack.places.indexOf(last) + 1);
      chunks.relocate();
      await pack.truncate();
    }
    if (rest.length === pack.places.length) return true;
    // What lies before the first gap can stay.
    const movable = rest.slice(rest.findIndex((place, index) => place !== pack.places[index]));
    let moved = lastOf(movable, step);
    while (!(await copy(chunks, moved))) {
      if (moved.length === 1 && !(await layout.releaseReserve())) return false;
      step = lengthOf(moved) / 2;
      moved = lastOf(movable, step);
    }
    rest.length -= moved.length;
    step = Math.min(2 * step, STEP_BYTES);
  }
}

/** At least one. */
function lastOf(places: Place[], bytes: number): Place[] {
  let sum = 0;
  const before = places.findLastIndex(({ length }) => (sum += length) > bytes);
  return places.slice(Math.min(before + 1, places.length - 1));
}

async function replace(chunks: ChunkStore, usage: Usage[], remove: (path: string) => Promise<void>): Promise<boolean> {
  const moved = usage.flatMap(({ used }) => used);
  if (moved.length > 0 && !(await copy(chunks, moved))) return false;
  for (const { pack } of usage) await retire(chunks, pack, remove);
  return true;
}

/** Gives whether there was room. */
async function copy(chunks: ChunkStore, places: Place[]): Promise<boolean> {
  return (await chunks.add(chunks.entries(places.map(({ id }) => id))).then(() => true, ignoringFullDisk)) ?? false;
}

async function retire(chunks: ChunkStore, pack: Pack, remove: (path: string) => Promise<void>): Promise<void> {
  chunks.packs.delete(pack);
  chunks.relocate();
  pack.file.close();
  await remove(pack.path);
}
