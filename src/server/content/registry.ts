// The pull half of the OCI distribution API. Each revision of a Catalog is an image in the repository `catalogs/NAME`.
import type { OutgoingHttpHeaders, ServerResponse } from "node:http";
import type { Catalog } from "../../api/catalog.ts";
import { keptRevisions, type Revision, verifiedRevision } from "../../api/status.ts";
import type { Catalogs } from "../../ports/catalogs.ts";
import { type Blob, IMAGE_MANIFEST_TYPE, type Image } from "../../store/format/image.ts";
import { idOf, type RevisionId } from "../../store/format/revision-id.ts";
import type { Store } from "../../store/store.ts";
import type { Download } from "../../store/format/range.ts";
import { type Authorizer, tokenOf } from "../http/authorization.ts";
import type { Downloads } from "../http/downloads.ts";
import { HttpError } from "../http/http-error.ts";
import { bodyOf, sendAnswer } from "../http/representation.ts";
import { sendJson } from "../http/respond.ts";
import type { RegistryRoute } from "../http/routes.ts";
import type { Copies } from "../replication/copies.ts";
import { namedImage } from "../replication/named-revisions.ts";
import { requireSynced } from "./listings.ts";
import { repairing } from "./repairing.ts";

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
  await repairing(response, parts.store, () =>
    sendContent(response, catalog, route.name === "manifests", reference, parts),
  );
}

async function sendContent(
  response: ServerResponse,
  catalog: Catalog,
  isManifest: boolean,
  reference: string,
  parts: Parts,
): Promise<void> {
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

function tagsOf({ status }: Catalog): Map<string, Revision> {
  const tags = new Map(keptRevisions(status).map((it) => [it.digest.slice("sha256:".length), it]));
  const verified = verifiedRevision(status);
  if (verified) tags.set("verified", verified);
  return status.revision ? tags.set("latest", status.revision) : tags;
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
  if (tagged) return find(catalog, { tagged }, parts, ({ manifest }) => downloadOf(manifest));
  if (!reference.includes(":")) return Promise.resolve(undefined);
  return find(catalog, { digest: reference }, parts, ({ manifest }) =>
    manifest.digest === reference ? downloadOf(manifest) : undefined,
  );
}

function findBlob(catalog: Catalog, digest: string, parts: Parts): Promise<Download | undefined> {
  return find(catalog, { digest }, parts, ({ config, layer }) =>
    [downloadOf(config), layer].find((blob) => blob.digest === digest),
  );
}

/** Looks at this replica's images, which include those that only a ClusterCatalog still names, and then at its peers'. */
async function find(
  catalog: Catalog,
  { tagged, digest }: { tagged?: Revision; digest?: string },
  { store, copies }: Parts,
  pick: (image: Image) => Download | undefined,
): Promise<Download | undefined> {
  const { metadata, status } = catalog;
  const pickFrom = (id: RevisionId): Promise<Download | undefined> =>
    store.image(id).then((image) => image && pick(image));
  const own = tagged ? [idOf(catalog, tagged)] : store.list().filter(({ catalogUid }) => catalogUid === metadata.uid);
  for (const id of own) {
    const found = await pickFrom(id);
    if (found) return found;
  }
  let awaited: Revision | undefined;
  for (const revision of tagged ? [tagged] : keptRevisions(status)) {
    const [id, image] = [idOf(catalog, revision), namedImage(revision)];
    const outcome = await copies.fetch(id, store.has(id) ? image : undefined);
    const found = await pickFrom(id);
    if (found) return found;
    const isBeingRestored = revision === status.revision && !status.lost && !store.has(id);
    const mayComeBack = (tagged || image === digest) && outcome !== "absent" && outcome !== "stored";
    if (isBeingRestored || mayComeBack) awaited ??= revision;
  }
  // "Not found" makes a client give up.
  if (awaited) throw new HttpError(503, `revision ${awaited.digest} is being restored; try again`);
  return undefined;
}

function downloadOf({ digest, content }: Blob): Download {
  return {
    digest,
    bytes: content.length,
    read: (range) => [range ? content.subarray(range.offset, range.offset + range.length) : content],
  };
}
