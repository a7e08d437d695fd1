import { createHash } from "node:crypto";
import { invalidSource } from "../../../api/failure.ts";
import { MAX_HINTS } from "../../../api/status.ts";
import type { Image } from "../../../registry/image.ts";
import type { Descriptor } from "../../../registry/manifest.ts";
import { decompress } from "../../tar/decompress.ts";
import { type Member, tarMembers } from "../../tar/members.ts";
import { Subtree } from "../../tar/subtree.ts";
import type { Entry } from "../../../fbc/pipeline/entry.ts";
import type { UnpackContext } from "../../unpacker.ts";
import { Layer } from "./layer.ts";

const CONFIGS_LABEL = "operators.operatorframework.io.index.configs.v1";
const DATABASE_LABEL = "operators.operatorframework.io.index.database.v1";
const BUNDLE_LABELS = "operators.operatorframework.io.bundle.";
const DEFAULT_DIRECTORY = "/configs";

const LAYER_TYPES = [
  /^application\/vnd\.oci\.image\.layer\.(nondistributable\.)?v1\.tar(\+gzip|\+zstd)?$/,
  /^application\/vnd\.docker\.image\.rootfs\.(foreign\.)?diff\.tar(\.gzip|\.zstd)?$/,
];

/** An artifact's layer may be a tar under a type of its own, such as Flux's. */
const ARTIFACT_LAYER_TYPE = /[./+-](tar|tgz)([.+](gzip|gz|zstd))?$/;
/** Each layer that waits its turn holds a connection and some buffers. */
const MAX_WAITING_LAYERS = 4;

export interface Pull extends Image {
  ref: string;
  /** The source's own choice, if it made one. */
  directory: string | undefined;
  open: (layer: Descriptor) => Promise<AsyncIterable<Uint8Array>>;
}

/** The entries of the catalog's directory, layer by layer. The hints name layers known to have nothing for it. */
export async function* imageEntries(pull: Pull, { hints, install, log }: UnpackContext): AsyncGenerator<Entry> {
  requireKnownTypes(pull);
  const isArtifact = pull.layers.length > 0 && !pull.layers.some(isImageLayer);
  const directory = pull.directory || pull.labels[CONFIGS_LABEL] || (isArtifact ? "/" : DEFAULT_DIRECTORY);
  const subtree = new Subtree(directory, { isFileSystem: true });
  const unpacked = { bytes: 0 };
  async function* membersOf(descriptor: Descriptor, index: number): AsyncGenerator<Member> {
    const isSkipped = hints.has(hintFor(descriptor, subtree));
    log.debug({ layer: descriptor.digest, bytes: descriptor.size }, isSkipped ? "skipping layer" : "fetching layer");
    if (isSkipped) return;
    const subject = `layer ${index + 1} of ${pull.ref}`;
    yield* tarMembers(decompress(await pull.open(descriptor), { subject, limits: install.limits, unpacked }), subject);
  }

  const layers = pull.layers.map((descriptor, index) => ({
    descriptor,
    layer: new Layer(subtree, membersOf(descriptor, index)),
  }));
  const needless: Descriptor[] = [];
  try {
    for (const { descriptor, layer } of layers.slice(await lowestVisible(layers.map((each) => each.layer)))) {
      yield* layer.entries();
      if (!layer.touchesCatalog) needless.push(descriptor);
    }
  } finally {
    for (const { layer } of layers) layer.close();
  }

  const problem = subtree.problem();
  if (problem) throw invalidSource(`${pull.ref} ${explainAbsence(problem, pull)}`);
  hints.clear();
  for (const layer of needless.sort((a, b) => b.size - a.size).slice(0, MAX_HINTS)) hints.add(hintFor(layer, subtree));
}

/** Looks at the start of each layer from the top, so that what one of them hides whole is never downloaded. */
async function lowestVisible(layers: Layer[]): Promise<number> {
  let waiting = 0;
  for (let index = layers.length - 1; index > 0 && waiting < MAX_WAITING_LAYERS; index--) {
    const { hidesAll, isWaiting } = (await layers[index]?.peek()) ?? {};
    if (hidesAll) return index;
    waiting += Number(isWaiting);
  }
  return 0;
}

function isImageLayer({ mediaType }: Descriptor): boolean {
  return LAYER_TYPES.some((type) => type.test(mediaType));
}

function hintFor(layer: Descriptor, { directory }: Subtree): string {
  return createHash("sha256").update(`${layer.digest} ${directory}`).digest("base64url");
}

function requireKnownTypes({ ref, layers }: Pull): void {
  const unknown = layers.find((layer) => !isImageLayer(layer) && !ARTIFACT_LAYER_TYPE.test(layer.mediaType));
  if (!unknown) return;
  const type = JSON.stringify(unknown.mediaType);
  throw invalidSource(`${ref} has a layer of type ${type}; only tar layers, plain or with gzip or zstd, can be read`);
}

function explainAbsence(problem: string, { labels }: Pull): string {
  if (!(CONFIGS_LABEL in labels) && DATABASE_LABEL in labels) {
    return "is a SQLite index, not a File-Based Catalog; convert it with opm migrate";
  }
  if (!(CONFIGS_LABEL in labels) && Object.keys(labels).some((label) => label.startsWith(BUNDLE_LABELS))) {
    return "is an operator bundle, not a catalog; name a catalog image that lists this bundle";
  }
  return `${problem}; set directory or --directory to where the catalog is`;
}
