// Debian's docker-registry, and images for it made without any other program.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, readlinkSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import { gzipSync } from "node:zlib";
import { pack } from "tar-stream";
import { Agent, request } from "undici";
import { digestOf, temporaryDirectory } from "./catalogs.ts";
import { startDaemon } from "./daemon.ts";
import { toolPath } from "./tools.ts";
import { freePort, waitFor } from "./wait.ts";

export const CONFIGS_LABEL = "operators.operatorframework.io.index.configs.v1";
export const MEDIA_TYPES = {
  oci: {
    index: "application/vnd.oci.image.index.v1+json",
    manifest: "application/vnd.oci.image.manifest.v1+json",
    config: "application/vnd.oci.image.config.v1+json",
    layer: "application/vnd.oci.image.layer.v1.tar+gzip",
  },
  docker: {
    index: "application/vnd.docker.distribution.manifest.list.v2+json",
    manifest: "application/vnd.docker.distribution.manifest.v2+json",
    config: "application/vnd.docker.container.image.v1+json",
    layer: "application/vnd.docker.image.rootfs.diff.tar.gzip",
  },
};

const base64 = (text) => Buffer.from(text).toString("base64");

/** The content of a pull secret's `.dockerconfigjson`, or of an auth file. */
export function dockerConfig(host, username, password) {
  return JSON.stringify({ auths: { [host]: { auth: base64(`${username}:${password}`) } } });
}

/**
 * A plain tar. `members` is an object, or a list of pairs, from a name to the file's content or to a tar header such as
 * `{type: "symlink", linkname}`. A name that ends in `/` is a directory.
 */
export async function tarOf(members) {
  const archive = pack();
  for (const [name, value] of Array.isArray(members) ? members : Object.entries(members)) {
    const header = { name, mtime: new Date(0) };
    if (name.endsWith("/")) archive.entry({ ...header, type: "directory" });
    else if (value.type) archive.entry({ ...header, ...value });
    else archive.entry(header, value);
  }
  archive.finalize();
  const chunks = [];
  for await (const chunk of archive) chunks.push(chunk);
  return Buffer.concat(chunks);
}

/** The members, for `tarOf` or a layer, that put a folder's content at `prefix`. */
export function membersOf(directory, prefix = "configs") {
  const members = readdirSync(directory, { withFileTypes: true }).flatMap((item) => {
    const [path, name] = [join(directory, item.name), posix.join(prefix, item.name)];
    if (item.isDirectory()) return membersOf(path, name);
    return [[name, item.isSymbolicLink() ? { type: "symlink", linkname: readlinkSync(path) } : readFileSync(path)]];
  });
  return [[`${prefix}/`, ""], ...members];
}

function part(mediaType, bytes) {
  return { bytes, descriptor: { mediaType, digest: digestOf(bytes), size: bytes.length } };
}

const jsonPart = (mediaType, value) => part(mediaType, Buffer.from(JSON.stringify(value)));

async function buildLayer(layer, types) {
  if (Buffer.isBuffer(layer.bytes)) return { ...part(layer.mediaType, layer.bytes), diffID: digestOf(layer.bytes) };
  const tar = await tarOf(layer);
  return { ...part(types.layer, gzipSync(tar)), diffID: digestOf(tar) };
}

/**
 * An image in memory. Its layers are `layers` (each the members of `tarOf`, or `{mediaType, bytes}`) and then, if given,
 * the folder `directory` at /configs.
 */
export async function buildImage({ directory, layers = [], labels, format = "oci" }) {
  const types = MEDIA_TYPES[format];
  const all = directory ? [...layers, membersOf(directory)] : layers;
  const built = await Promise.all(all.map((layer) => buildLayer(layer, types)));
  const config = jsonPart(types.config, {
    architecture: "amd64",
    os: "linux",
    config: { Labels: labels ?? (directory ? { [CONFIGS_LABEL]: "/configs" } : null) },
    rootfs: { type: "layers", diff_ids: built.map(({ diffID }) => diffID) },
  });
  const manifest = jsonPart(types.manifest, {
    schemaVersion: 2,
    mediaType: types.manifest,
    config: config.descriptor,
    layers: built.map(({ descriptor }) => descriptor),
  });
  return { ...manifest, config, layers: built, blobs: [config, ...built], children: [] };
}

/** An index in memory, of `{image, platform, annotations}`. */
export function buildIndex(items, format = "oci") {
  const mediaType = MEDIA_TYPES[format].index;
  const manifests = items.map(({ image, ...rest }) => ({ ...image.descriptor, ...rest }));
  const index = jsonPart(mediaType, { schemaVersion: 2, mediaType, manifests });
  return { ...index, blobs: [], children: items.map(({ image }) => image) };
}

/** Writes to any registry at `url`. Names are `repository:tag`. */
export function registryClient(url, { username, password, ca } = {}) {
  const dispatcher = new Agent({ connect: { ca }, pipelining: 0 });
  async function call(method, path, { body, type } = {}) {
    const authorization = password && `Basic ${base64(`${username}:${password}`)}`;
    const headers = { authorization, "content-type": type, "user-agent": "test-support" };
    const reply = await request(new URL(path, url), { method, headers, body, dispatcher });
    const text = await reply.body.text();
    if (reply.statusCode >= 300) throw new Error(`${method} ${path} gave ${reply.statusCode}: ${text}`);
    return reply;
  }
  async function upload(repository, image, reference = image.descriptor.digest) {
    for (const child of image.children) await upload(repository, child);
    for (const { bytes, descriptor } of image.blobs) {
      const { location } = (await call("POST", `/v2/${repository}/blobs/uploads/`)).headers;
      await call("PUT", `${String(location)}&digest=${descriptor.digest}`, {
        body: bytes,
        type: "application/octet-stream",
      });
    }
    const type = image.descriptor.mediaType;
    await call("PUT", `/v2/${repository}/manifests/${reference}`, { body: image.bytes, type });
  }
  return {
    call,
    /** Pushes a built image or index, or the options of `buildImage`, and gives its digest. */
    async push(name, content) {
      const image = content.descriptor ? content : await buildImage(content);
      const [repository, tag] = name.split(":");
      await upload(repository, image, tag);
      return image.descriptor.digest;
    },
    /** Deletes a manifest, and with it the tags that name it. */
    async delete(repository, digest) {
      await call("DELETE", `/v2/${repository}/manifests/${digest}`);
    },
  };
}

function writeConfiguration(directory, host, { username, password, tls }) {
  const file = (name, content) => {
    writeFileSync(join(directory, name), content);
    return join(directory, name);
  };
  const users = () => execFileSync(toolPath("htpasswd"), ["-niB", "-C4", username], { input: password });
  const configuration = {
    version: "0.1",
    log: { level: "error" },
    storage: { filesystem: { rootdirectory: join(directory, "data") }, delete: { enabled: true } },
    http: { addr: host, tls: tls && { certificate: file("tls.crt", tls.cert), key: file("tls.key", tls.key) } },
    auth: password && { htpasswd: { realm: "test", path: file("htpasswd", users()) } },
  };
  return file("config.yml", JSON.stringify(configuration));
}

/**
 * Needs `docker-registry`, and `htpasswd` for a `password`. `tls` is `{cert, key, ca}` in PEM.
 * Gives `host` (with the port), `url`, `push`, `delete`, `requests`, `stop` and `start`.
 */
export async function startRegistry({ address = "127.0.0.1", port, username = "user", password, tls } = {}) {
  const directory = temporaryDirectory();
  const host = `${address}:${port ?? (await freePort())}`;
  const url = `${tls ? "https" : "http"}://${host}`;
  const configuration = writeConfiguration(directory, host, { username, password, tls });
  const client = registryClient(url, { username, password, ca: tls?.ca });
  const log = () => readFileSync(join(directory, "docker-registry.log"), "utf8");
  let daemon;
  let marks = 0;

  const registry = {
    ...client,
    host,
    url,
    /** The `.dockerconfigjson` that opens it. */
    dockerConfig: password && dockerConfig(host, username, password),
    /** Starts it again, on the same port and data. */
    async start() {
      daemon = startDaemon("docker-registry", ["serve", configuration], directory);
      await daemon.ready(() => client.call("GET", "/v2/"));
    },
    stop: () => daemon.stop(),
    /** Every `{method, path, status}` answered so far, except to this module. The registry must be running. */
    async requests() {
      // A request is logged after its answer, so wait for the line of a later one.
      const mark = `/v2/?mark=${++marks}`;
      await client.call("GET", mark);
      await waitFor(() => log().includes(`${mark} `), { interval: 5 });
      return [...log().matchAll(/"([A-Z]+) (\S+) HTTP\S+" (\d+) .*"(.*)"$/gm)]
        .filter((match) => match[4] !== "test-support")
        .map(([, method, path, status]) => ({ method, path, status: Number(status) }));
    },
  };
  await registry.start();
  return registry;
}
