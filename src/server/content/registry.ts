// The pull half of the OCI distribution API. Each revision of a Catalog is an image in the repository `catalogs/NAME`.
import type { OutgoingHttpHeaders, ServerResponse } from "node:http";
import type { Catalog } from "../../api/catalog.ts";
import { keptRevisions } from "../../api/status.ts";
import type { Catalogs } from "../../ports/catalogs.ts";
import { type Blob, IMAGE_MANIFEST_TYPE, type Image } from "../../store/format/image.ts";
import { idOf, type RevisionId } from "../../store/format/revision-id.ts";
import type { Store } from "../../store/store.ts";
import type { Download } from "../../store/read/stored-revision.ts";
import { type Authorizer, tokenOf } from "../http/authorization.ts";
import type { Downloads } from "../http/downloads.ts";
import { HttpError } from "../http/http-error.ts";
import { bodyOf, sendAnswer } from "../http/representation.ts";
import { sendJson } from "../http/respond.ts";
import type { RegistryRoute } from "../http/routes.ts";
import type { Copies } from "../replication/copies.ts";
import { requireSynced } from "./listings.ts";

interface Parts {
  store: Store;
  copies: Copies;
  downloads: Downloads;
  catalogs: Catalogs;
  authorizer: Authorizer;
}

const VERSION = { "docker-distribution-api-version": "registry/2.0" };
const CODES: Record<number, string> = { 401: "UNAUTHORIZED", 403: "DENIED", 405: "UNSUPPORTED", 503: "UNAVAILABLE" };

class NotFound extends HttpError {
  readonly code: string;

  constructor(code: string, message: string) {
    super(404, message);
    this.code = code;
  }
}

/** A refusal in the form that the specification gives errors. */
export function registryError(refusal: HttpError): { body: unknown; headers: OutgoingHttpHeaders } {
  const { status, headers } = refusal;
  const code = refusal instanceof NotFound ? refusal.code : (CODES[status] ?? "UNKNOWN");
  const message = status === 405 ? "this registry takes no push; change the Catalog's source instead" : refusal.message;
  const challenge = status === 401 && { "www-authenticate": 'Basic realm="catalog-unpacker"' };
  return { body: { errors: [{ code, message }] }, headers: { ...headers, ...VERSION, ...challenge } };
}

export async function answerRegistry(
  response: ServerResponse,
  route: RegistryRoute,
  parameters: URLSearchParams,
  parts: Parts,
): Promise<void> {
  const { catalogs, authorizer } = parts;
  requireSynced(catalogs);
  if (route.name === "registry") {
    // Many clients send a password only if this first answer asks for one.
    if (!tokenOf(response.req) && catalogs.list().some((catalog) => authorizer.protects(catalog))) {
      throw new HttpError(401, "some catalogs are protected; for those, give a token as the password");
    }
    return sendJson(response, 200, {}, VERSION);
  }
  const { repository, reference } = route;
  const catalog = catalogs.get(/^catalogs\/(.+)/.exec(repository)?.[1] ?? "");
  if (!catalog) throw new NotFound("NAME_UNKNOWN", `there is no repository "${repository}"; each is catalogs/NAME`);
  await authorizer.requireReader(response.req, catalog);
  if (route.name === "tags") return sendTags(response, route.repository, catalog, parameters);
  const isManifest = route.name === "manifests";
  const content = await (isManifest ? findManifest : findBlob)(catalog, reference, parts);
  if (!content) {
    const message = `catalog "${catalog.metadata.name}" keeps no ${isManifest ? "image" : "blob"} ${reference}`;
    throw new NotFound(isManifest ? "MANIFEST_UNKNOWN" : "BLOB_UNKNOWN", message);
  }
  await sendAnswer(
    response,
    { type: isManifest ? IMAGE_MANIFEST_TYPE : "application/octet-stream", identity: bodyOf(content) },
    { ...VERSION, "docker-content-digest": content.digest, "cache-control": "private, no-cache" },
    { downloads: parts.downloads },
  );
}

function tagsOf(catalog: Catalog): Map<string, RevisionId> {
  const { status } = catalog;
  const tags = new Map(keptRevisions(status).map((it) => [it.digest.slice("sha256:".length), idOf(catalog, it)]));
  return status.revision ? tags.set("latest", idOf(catalog, status.revision)) : tags;
}

function sendTags(response: ServerResponse, name: string, catalog: Catalog, parameters: URLSearchParams): void {
  const rest = [...tagsOf(catalog).keys()].sort().filter((tag) => tag > (parameters.get("last") ?? ""));
  const count = Number(/^\d+$/.exec(parameters.get("n") ?? "")?.[0] ?? rest.length);
  const tags = rest.slice(0, count);
  const hasMore = count > 0 && count < rest.length;
  const link = hasMore && { link: `</v2/${name}/tags/list?n=${count}&last=${tags.at(-1)}>; rel="next"` };
  sendJson(response, 200, { name, tags }, { ...VERSION, ...link });
}

function findManifest(catalog: Catalog, reference: string, parts: Parts): Promise<Download | undefined> {
  const tagged = tagsOf(catalog).get(reference);
  if (tagged) return find([tagged], parts, ({ manifest }) => downloadOf(manifest));
  const ids = reference.includes(":") ? revisionsOf(catalog, parts.store) : [];
  return find(ids, parts, ({ manifest }) => (manifest.digest === reference ? downloadOf(manifest) : undefined));
}

function findBlob(catalog: Catalog, digest: string, parts: Parts): Promise<Download | undefined> {
  return find(revisionsOf(catalog, parts.store), parts, ({ config, layer }) =>
    [downloadOf(config), layer].find((blob) => blob.digest === digest),
  );
}

/** The store also has what only a ClusterCatalog still names. */
function revisionsOf(catalog: Catalog, store: Store): RevisionId[] {
  const { metadata, status } = catalog;
  const held = store.list().filter(({ catalogUid }) => catalogUid === metadata.uid);
  return [...keptRevisions(status).map((revision) => idOf(catalog, revision)), ...held];
}

/** "Not found" makes a client give up, so it is said only when every image could be looked at. */
async function find(
  ids: RevisionId[],
  { copies }: Parts,
  pick: (image: Image) => Download | undefined,
): Promise<Download | undefined> {
  let unseen: RevisionId | undefined;
  for (const id of ids) {
    const image = (await copies.open(id))?.image();
    const found = image && pick(image);
    if (found) return found;
    if (!image) unseen ??= id;
  }
  if (unseen) throw new HttpError(503, `revision ${unseen.digest} is being restored or migrated; try again`);
  return undefined;
}

function downloadOf({ digest, content }: Blob): Download {
  return {
    digest,
    bytes: content.length,
    read: (range) => [range ? content.subarray(range.offset, range.offset + range.length) : content],
  };
}
