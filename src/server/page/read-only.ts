import type { ServerResponse } from "node:http";
import type { PageState } from "../../api/page.ts";
import { accountOf, accountOfListings } from "../../guard/account.ts";
import type { Move } from "../../guard/move.ts";
import type { ReadPlace } from "../../guard/survey.ts";
import type { Impact } from "../../plan/impact.ts";
import type { Catalogs } from "../../ports/catalogs.ts";
import type { Installation } from "../../ports/installation.ts";
import { HttpError } from "../http/http-error.ts";
import { sendJson } from "../http/respond.ts";
import { sendAsset } from "./assets.ts";
import { installationOf, moveIn, plansOf, trialOf } from "./installation.ts";
import type { Pass } from "./pass.ts";

export type AnswerPage = (response: ServerResponse, path: string, parameters: URLSearchParams) => Promise<void>;

export type ImpactOf = (catalog: string, move: Move) => Promise<Impact | undefined>;

const ANONYMOUS: PageState = { editable: [] };

interface Parts {
  folder: string;
  pass: Pass;
  catalogs: Catalogs;
  installation: Installation;
  impactOf: ImpactOf;
  read: ReadPlace;
}

/** The page as `serve` shows it. Only the holder of the pass learns what is installed. */
export function readOnlyPage({ folder, pass, catalogs, installation, impactOf, read }: Parts): AnswerPage {
  async function answer(path: string, parameters: URLSearchParams): Promise<object | null> {
    if (path === "/api/impact") return (await impactOf(...moveIn(parameters))) ?? null;
    const all = catalogs.list();
    const account = accountOf(all, installation.objects());
    if (path === "/api/state") return { ...ANONYMOUS, catalogs: all, installation: installationOf(account) };
    const survey = { ...(account.kind === "known" ? account : accountOfListings([], [])), read };
    if (path === "/api/plans") return plansOf(survey, parameters);
    if (path === "/api/trial") return trialOf(survey, parameters);
    throw new HttpError(404, "the page needs no such route");
  }

  return async (response, path, parameters) => {
    if (pass.redeem(response, parameters)) return;
    if (!path.startsWith("/api/")) return sendAsset(response, folder, path);
    if (pass.isShownBy(response.req)) return sendJson(response, 200, await answer(path, parameters));
    if (path === "/api/state") return sendJson(response, 200, ANONYMOUS);
    throw new HttpError(403, "the page's token is old or missing; open the address that serve printed last");
  };
}
