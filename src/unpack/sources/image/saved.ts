// Images on disk: an OCI layout, Docker's archive, and the folder that skopeo writes for `dir:`.
import { createReadStream, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { Failure, invalidSource } from "../../../api/failure.ts";
import type { Entry } from "../../../fbc/pipeline/entry.ts";
import { firstFew, quote } from "../../../runtime/wording.ts";
import { parseJson, readAtMost } from "../../../http/body.ts";
import { verified } from "../../../registry/blob.ts";
import { type Image, type ImageStore, imageOfManifest, labelsOf } from "../../../registry/image.ts";
import { type Descriptor, imageIndex, imagesIn, parseManifest } from "../../../registry/manifest.ts";
import { cleanPath } from "../../tar/subtree.ts";
import type { Context } from "../../unpacker.ts";
import { imageEntries, type Pull } from "./entries.ts";

const MAX_DOCUMENT_BYTES = 8 * 2 ** 20;
const NAMES_SHOWN = 20;
const NAME_ANNOTATIONS = ["io.containerd.image.name", "org.opencontainers.image.ref.name"];
const PLAIN_LAYER = "application/vnd.oci.image.layer.v1.tar";

const dockerManifest = z
  .array(z.object({ Config: z.string(), RepoTags: z.array(z.string()).nullish(), Layers: z.array(z.string()) }))
  .min(1);

/** Gives the path of a file by its name in the image's folder or archive, if it is there. */
export type SavedFiles = (name: string) => string | undefined;

interface Options {
  subject: string;
  directory: string | undefined;
  image?: string;
}

export function folderFiles(folder: string): SavedFiles {
  const isFile = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
  const isFolder = statSync(folder, { throwIfNoEntry: false })?.isDirectory();
  return (name) => [join(folder, cleanPath(name))].find((path) => isFolder && isFile(path));
}

export function isSavedImage(files: SavedFiles): boolean {
  const isDir = documentIn(files, "version").includes("Directory Transport");
  return (
    files("oci-layout") !== undefined ||
    isDir ||
    parseJson(dockerManifest, documentIn(files, "manifest.json")) !== undefined
  );
}

export async function* savedImageEntries(files: SavedFiles, options: Options, context: Context): AsyncGenerator<Entry> {
  const { subject, directory } = options;
  const archive = files("oci-layout") ? undefined : parseJson(dockerManifest, documentIn(files, "manifest.json"));
  const image = archive ? fromDockerArchive(archive, files, options) : await fromLayout(files, options);
  yield* imageEntries({ ...image, ref: subject, directory }, { ...context, hints: new Set() });
}

async function fromLayout(files: SavedFiles, options: Options): Promise<Image & Pick<Pull, "open">> {
  const { subject } = options;
  const open = async ({ digest, size }: { digest: string; size?: number }): Promise<AsyncIterable<Buffer>> => {
    const hex = digest.replace(/.*:/, "");
    const names = [`blobs/${digest.replace(":", "/")}`, hex, `${hex}.manifest.json`];
    return verified(streamOf(files, names, subject), { digest, size }, subject);
  };
  const read = async (blob: { digest: string; size?: number }): Promise<Buffer> => {
    const bytes = await readAtMost(await open(blob), MAX_DOCUMENT_BYTES);
    if (!bytes)
      throw invalidSource(`${blob.digest} in ${subject} is too large for a manifest or config; save it again`);
    return bytes;
  };
  const store: ImageStore = {
    describe: () => subject,
    manifest: async (digest, size) => parseManifest(await read({ digest, size }), subject),
    readBlob: read,
  };
  if (!files("oci-layout")) {
    return { ...(await imageOfManifest(store, parseManifest(documentIn(files, "manifest.json"), subject), "")), open };
  }
  const index = parseJson(imageIndex, documentIn(files, "index.json"));
  if (!index) throw invalidSource(`${subject} is an OCI layout with no valid index.json; save the image again`);
  const named = imagesIn(index.manifests, process.arch).map((item) => ({ item, names: namesOf(item) }));
  return { ...(await imageOfManifest(store, { manifests: choose(named, options) }, "")), open };
}

/** The platforms of one image may stand side by side with no name. */
function namesOf({ annotations, platform, digest }: Descriptor): string[] {
  const names = NAME_ANNOTATIONS.flatMap((key) => annotations?.[key] ?? []);
  return names.length > 0 ? names : [platform ? "" : digest];
}

function fromDockerArchive(
  archive: z.infer<typeof dockerManifest>,
  files: SavedFiles,
  options: Options,
): Image & Pick<Pull, "open"> {
  const named = archive.map((item) => ({ item, names: item.RepoTags?.length ? item.RepoTags : [item.Config] }));
  const { Config = "", Layers = [] } = choose(named, options)[0] ?? {};
  return {
    labels: labelsOf(documentIn(files, Config), options.subject),
    // This format names a layer by its path.
    layers: Layers.map((digest) => ({ mediaType: PLAIN_LAYER, digest, size: 0 })),
    open: async ({ digest }) => streamOf(files, [digest], options.subject),
  };
}

function choose<T>(images: { item: T; names: string[] }[], { subject, image }: Options): T[] {
  const all = [...new Set(images.map(({ names }) => names[0] ?? ""))];
  const chosen = images.filter(
    ({ names }) => image === undefined || names.some((name) => name === image || name.endsWith(`/${image}`)),
  );
  if (new Set(chosen.map(({ names }) => names[0])).size === 1 || images.length === 0)
    return chosen.map(({ item }) => item);
  const problem = image === undefined ? "several images" : `no single image ${quote(image)}, but`;
  throw invalidSource(
    `${subject} holds ${problem}: ${firstFew(all.map(quote), NAMES_SHOWN)}; choose one with --image or image`,
  );
}

function streamOf(files: SavedFiles, names: string[], subject: string): AsyncIterable<Buffer> {
  const path = names.map(files).find(Boolean);
  if (path) return createReadStream(path, { highWaterMark: 2 ** 20 });
  throw new Failure("NotFound", `${subject} lacks ${quote(names[0] ?? "")}; save the whole image again`, {
    retry: "onChange",
  });
}

/** Empty when it is absent, or too large to be one. */
function documentIn(files: SavedFiles, name: string): Buffer {
  const path = files(name);
  return path && statSync(path).size <= MAX_DOCUMENT_BYTES ? readFileSync(path) : Buffer.alloc(0);
}
