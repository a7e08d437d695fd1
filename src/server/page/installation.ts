// What the page is told of OLM, under `serve` and under `ui` alike.
import type { Installed, PageState } from "../../api/page.ts";
import type { Account, KnownAccount } from "../../guard/account.ts";
import type { Move } from "../../guard/move.ts";
import { planOfSurvey, type Survey, uses, withRevision } from "../../guard/survey.ts";
import { readSources } from "../../guard/v0/survey.ts";
import { NAME_LABEL } from "../../plan/catalog.ts";
import type { Extension } from "../../plan/extension.ts";
import { homeOf } from "../../plan/known-bundles.ts";
import type { ExtensionPlan } from "../../plan/plan.ts";
import { planNamespaces } from "../../plan/v0/plan.ts";
import { hashOf } from "../../runtime/hash.ts";
import { HttpError } from "../http/http-error.ts";

export function installationOf(account: Account): PageState["installation"] {
  if (account.kind === "unreadable") return { why: account.why };
  const fingerprint = hashOf(JSON.stringify(account));
  if (account.kind === "absent") return { fingerprint, installed: [], forV1: [] };
  return { fingerprint, installed: installedIn(account), forV1: account.feeds.map(({ name }) => name) };
}

function installedIn({ extensions, feeds, v0 }: KnownAccount): Installed[] {
  const ofExtension = (extension: Extension): Installed => ({
    name: extension.name,
    package: extension.package,
    channels: extension.channels,
    catalog: feeds.find(({ name, isOffered }) => extension.installed && isOffered && name === homeOf(extension))?.name,
  });
  const subscriptions = v0.namespaces.flatMap((namespace) =>
    namespace.subscriptions.map(
      ({ name, package: packageName, channel, source, installedCsv }): Installed => ({
        name: `${namespace.name}/${name}`,
        package: packageName,
        channels: channel ? [channel] : [],
        catalog: v0.feeds.find((feed) => installedCsv && feed.isOwned && feed.name === source)?.catalog,
      }),
    ),
  );
  return [...extensions.map(ofExtension), ...subscriptions];
}

/** The parameters of `GET /ui/api/impact`. */
export function moveIn(parameters: URLSearchParams): [catalog: string, move: Move] {
  const [catalog, from, to] = ["catalog", "from", "to"].map((name) => parameters.get(name) || undefined);
  if (!catalog || !to || !/^[a-z0-9][-.a-z0-9]*$/.test(catalog))
    throw new HttpError(400, "name a Catalog and a revision");
  return [catalog, { from, to }];
}

/** `GET /ui/api/plans`: the plans of all that may get one package from a Catalog, if the revision `to` were served. */
export async function plansOf(whole: Survey, parameters: URLSearchParams): Promise<ExtensionPlan[]> {
  const [[catalog, { to }], name] = [moveIn(parameters), parameters.get("package")];
  const survey = withRevision(whole, catalog, to);
  const feed = survey.feeds.find((each) => each.name === catalog);
  const extensions = survey.extensions.filter((each) => each.package === name && feed && uses(each, feed));

  const source = survey.v0.feeds.find((each) => each.catalog === catalog)?.name;
  const namespaces = survey.v0.namespaces.filter(({ subscriptions }) =>
    subscriptions.some((each) => each.package === name && each.source === source),
  );
  const [sources = []] = await readSources([survey.v0.sources], namespaces, survey.read);
  return [
    ...(await planOfSurvey({ ...survey, extensions })).extensions,
    ...planNamespaces(namespaces, sources).subscriptions.filter((each) => each.package === name),
  ];
}

/** `GET /ui/api/trial`: what OLM would do now with the ClusterExtension that the page offers, which has its package's name. */
export async function trialOf(survey: Survey, parameters: URLSearchParams): Promise<ExtensionPlan[]> {
  const [catalog = "", name = "", channel = "", version] = ["catalog", "package", "channel", "version"].map(
    (key) => parameters.get(key) || undefined,
  );
  const extension: Extension = {
    name,
    package: name,
    channels: [channel],
    version,
    selector: { matchLabels: { [NAME_LABEL]: catalog } },
    selfCertified: false,
    installMode: "AllNamespaces",
    installed: survey.extensions.find((each) => each.name === name)?.installed,
  };
  return (await planOfSurvey({ ...survey, extensions: [extension] })).extensions;
}
