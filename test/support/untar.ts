import { buffer } from "node:stream/consumers";
import { extract } from "tar-stream";

/** The files of a revision's archive, as a Map from name to content. */
export async function untar(bytes) {
  const parts = new Map();
  const tar = extract();
  tar.end(bytes);
  for await (const entry of tar) parts.set(entry.header.name, await buffer(entry));
  return parts;
}
