import type { ServerResponse } from "node:http";
import type { PageState } from "../../api/page.ts";
import { accountOf } from "../../guard/account.ts";
import type { Catalogs } from "../../ports/catalogs.ts";
import type { Installation } from "../../ports/installation.ts";
import { sendJson } from "../http/respond.ts";
import { sendAsset } from "./assets.ts";
import type { Pass } from "./pass.ts";

export type AnswerPage = (response: ServerResponse, path: string, parameters: URLSearchParams) => Promise<void>;

const ANONYMOUS: PageState = { canEdit: false };

/** The page as `serve` shows it. Only the holder of the pass learns what is installed. */
export function readOnlyPage(parts: {
  folder: string;
  pass: Pass;
  catalogs: Catalogs;
  installation: Installation;
}): AnswerPage {
  const { folder, pass, catalogs, installation } = parts;
  return async (response, path, parameters) => {
    if (pass.redeem(response, parameters)) return;
    if (path !== "/api/state") return sendAsset(response, folder, path);
    const all = catalogs.list();
    const state: PageState = { canEdit: false, catalogs: all, account: accountOf(all, installation.objects()) };
    sendJson(response, 200, pass.isShownBy(response.req) ? state : ANONYMOUS);
  };
}
