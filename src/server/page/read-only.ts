import type { ServerResponse } from "node:http";
import type { PageState } from "../../api/page.ts";
import { accountOf } from "../../guard/account.ts";
import type { Move } from "../../guard/move.ts";
import type { Impact } from "../../plan/impact.ts";
import type { Catalogs } from "../../ports/catalogs.ts";
import type { Installation } from "../../ports/installation.ts";
import { HttpError } from "../http/http-error.ts";
import { sendJson } from "../http/respond.ts";
import { sendAsset } from "./assets.ts";
import type { Pass } from "./pass.ts";

export type AnswerPage = (response: ServerResponse, path: string, parameters: URLSearchParams) => Promise<void>;

export type ImpactOf = (catalog: string, move: Move) => Promise<Impact | undefined>;

const ANONYMOUS: PageState = { canEdit: false };

/** The parameters of `GET /ui/api/impact`. */
export function moveIn(parameters: URLSearchParams): [catalog: string, move: Move] {
  const [catalog, from, to] = ["catalog", "from", "to"].map((name) => parameters.get(name) || undefined);
  if (!catalog || !to || !/^[a-z0-9][-.a-z0-9]*$/.test(catalog))
    throw new HttpError(400, "name a Catalog and a revision");
  return [catalog, { from, to }];
}

/** The page as `serve` shows it. Only the holder of the pass learns what is installed. */
export function readOnlyPage(parts: {
  folder: string;
  pass: Pass;
  catalogs: Catalogs;
  installation: Installation;
  impactOf: ImpactOf;
}): AnswerPage {
  const { folder, pass, catalogs, installation, impactOf } = parts;
  return async (response, path, parameters) => {
    if (pass.redeem(response, parameters)) return;
    if (path === "/api/impact") {
      if (!pass.isShownBy(response.req)) throw new HttpError(403, "open the address with a token that serve printed");
      return sendJson(response, 200, (await impactOf(...moveIn(parameters))) ?? null);
    }
    if (path !== "/api/state") return sendAsset(response, folder, path);
    const all = catalogs.list();
    const state: PageState = { canEdit: false, catalogs: all, account: accountOf(all, installation.objects()) };
    sendJson(response, 200, pass.isShownBy(response.req) ? state : ANONYMOUS);
  };
}
