import { readFile } from "node:fs/promises";
import { encodeManifest, type Manifest, manifestJsonIn } from "../format/manifest.ts";
import type { RevisionId } from "../format/revision-id.ts";
import { ignoringDamage } from "./files.ts";
import type { Layout } from "./layout.ts";

export async function writeManifest(layout: Layout, id: RevisionId, manifest: Manifest): Promise<void> {
  const text = encodeManifest(manifest);
  await Promise.all(layout.manifestsOf(id).map((path) => layout.write(path, (file) => file.writeFile(text))));
}

/** From the first sound copy. */
export async function readManifest(layout: Layout, id: RevisionId): Promise<Manifest | undefined> {
  for (const path of layout.manifestsOf(id)) {
    const json = await jsonAt(path);
    const manifest: Manifest | undefined = json && JSON.parse(json.toString());
    if (manifest?.digest === id.digest) return manifest;
  }
  return undefined;
}

export async function hasBothManifests(layout: Layout, id: RevisionId): Promise<boolean> {
  return !(await Promise.all(layout.manifestsOf(id).map(jsonAt))).includes(undefined);
}

async function jsonAt(path: string): Promise<Buffer | undefined> {
  const file = await readFile(path).catch(ignoringDamage);
  return file && manifestJsonIn(file);
}
