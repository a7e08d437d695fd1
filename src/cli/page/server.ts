// Serves the web page for a cluster. It holds the user's credential, so it does only what the page needs, for that user.
import { createServer, type ServerResponse } from "node:http";
import { fileURLToPath } from "node:url";
import { messageOf } from "../../api/failure.ts";
import { HttpError } from "../../server/http/http-error.ts";
import { bind } from "../../server/http/listener.ts";
import { sendJson } from "../../server/http/respond.ts";
import { checkMethod, checkParameters, targetOf } from "../../server/http/routes.ts";
import { sendAsset } from "../../server/page/assets.ts";
import { plansOf, trialOf } from "../../server/page/installation.ts";
import { Pass } from "../../server/page/pass.ts";
import { type BackendOptions, ClusterBackend } from "./backend.ts";

const HOST = "127.0.0.1";
/** The same for everyone, so that a link to a view works for a colleague. */
const USUAL_PORT = 8642;
const CONTENT_ROUTES = new Set(["packages", "icon", "graphs", "images", "diff", "findings", "metas"]);

export async function startPage(
  options: BackendOptions & { port?: number },
): Promise<{ address: string; close: () => void }> {
  const [pass, backend] = [new Pass(), new ClusterBackend(options)];
  const server = createServer((_, response) => {
    answer(response, pass, backend).catch((error: unknown) => {
      if (response.headersSent) response.destroy();
      else sendJson(response, error instanceof HttpError ? error.status : 502, { message: messageOf(error) });
    });
  });
  const listen = (port: number): Promise<number> => bind(server, { host: HOST, port });
  const port = await (options.port === undefined ? listen(USUAL_PORT).catch(() => listen(0)) : listen(options.port));
  return {
    address: `http://${HOST}:${port}/ui/?token=${pass.token}`,
    close: () => server.close().closeAllConnections(),
  };
}

async function answer(response: ServerResponse, pass: Pass, backend: ClusterBackend): Promise<void> {
  const { req: request } = response;
  const { host = "", origin } = request.headers;
  // Another site may point a name of its own at 127.0.0.1, or post a form here.
  const isOwnHost = [HOST, "localhost"].some((name) => host === `${name}:${request.socket.localPort}`);
  const isOwnOrigin = origin === undefined ? request.method !== "POST" : origin === `http://${host}`;
  if (!isOwnHost || !isOwnOrigin) throw new HttpError(403, "this server answers only its own page");

  const target = targetOf(request);
  const { route, parameters } = target;
  const path = route.name === "ui" ? route.path : undefined;
  if (path !== "/api/edit" || request.method !== "POST") checkMethod({ name: "catalogs" }, request.method);
  if (path !== undefined && pass.redeem(response, parameters)) return;
  if (path !== undefined && !path.startsWith("/api/")) {
    return sendAsset(response, fileURLToPath(new URL("./ui", import.meta.url)), path);
  }
  if (!pass.isShownBy(request))
    throw new HttpError(
      403,
      `the page's token is old or missing; open the address that "kubectl catalog ui" printed last`,
    );

  if (path === "/api/state") return sendJson(response, 200, await backend.state());
  if (path === "/api/impact") return sendJson(response, 200, await backend.impact(parameters));
  if (path === "/api/plans") return sendJson(response, 200, await plansOf(await backend.survey(), parameters));
  if (path === "/api/trial") return sendJson(response, 200, await trialOf(await backend.survey(), parameters));
  if (path === "/api/edit" && request.method === "POST") return sendJson(response, 200, await backend.edit(request));
  if (!CONTENT_ROUTES.has(route.name) || route.name === "bundle" || !("digest" in route) || !route.digest) {
    throw new HttpError(404, "the page needs no such route");
  }
  checkParameters(target);
  return backend.passOn(response, route, parameters);
}
