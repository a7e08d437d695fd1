import { once } from "node:events";
import { get } from "node:https";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { CATALOGD_HOST } from "../../support/olm.ts";

/** GETs one of catalogd's URLs from the loopback `port` that stands for its Service, trusting only `ca`. */
export async function download(url, { port, ca, servername = CATALOGD_HOST }) {
  const { protocol, host, pathname: path } = new URL(url);
  if (protocol !== "https:" || host !== CATALOGD_HOST) throw new Error(`${url} is not at catalogd's Service`);
  const headers = { host, "accept-encoding": "gzip" };
  const request = get({ host: "127.0.0.1", port, path, headers, ca, servername, agent: false });
  const [response] = await once(request, "response");
  const body = await buffer(response);
  if (response.statusCode !== 200) throw new Error(`${url} gave ${response.statusCode}`);
  return (response.headers["content-encoding"] === "gzip" ? gunzipSync(body) : body).toString();
}

/** Reads a ClusterCatalog as operator-controller does: no credentials, only a 200, and cached by name and resolved ref. */
export function operatorController(service) {
  const cache = new Map();
  return async function contentOf({ metadata: { name }, status }) {
    const isServing = status?.conditions?.some(({ type, status: value }) => type === "Serving" && value === "True");
    const ref = status?.resolvedSource?.image.ref;
    if (!isServing || !ref) throw new Error(`${name} is not being served`);
    if (cache.get(name)?.ref !== ref) {
      cache.set(name, { ref, content: await download(`${status.urls.base}/api/v1/all`, service) });
    }
    return cache.get(name).content;
  };
}
