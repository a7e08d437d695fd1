import { useQueries } from "@tanstack/preact-query";
import type { JSX } from "preact";
import { Link } from "wouter-preact";
import type { PackageSummary } from "../../client/index.ts";
import { compileSearch, namesOfApi } from "../../fbc/describe/search.ts";
import { countOf } from "../../runtime/wording.ts";
import { Choice, Icon } from "../components/facts.tsx";
import { Some } from "../components/some.tsx";
import { Badge, Loading, Notice, Problem, Title } from "../components/states.tsx";
import { installationOf, useLive } from "../data/live.ts";
import { client } from "../data/load.ts";
import { packagePath, useQuery } from "../data/paths.ts";

/** Headings and emphasis, which a tile does not draw. */
const MARKDOWN_MARKS = /(?<=^|\s)#+ |\*\*/g;
const TILES = 48;
const compare = (a: string, b: string): number => a.localeCompare(b, "en");

interface Found {
  catalog: string;
  revision: string;
  summary: PackageSummary;
}

async function packagesAt(place: Omit<Found, "summary">): Promise<Found[]> {
  return (await client.packages(place.catalog, place)).map((summary) => ({ ...place, summary }));
}

export function Search(): JSX.Element {
  const { listings } = useLive();
  const [{ q = "", catalog, category, provides = "" }, setQuery] = useQuery();
  const served = listings.flatMap(({ name, status }) =>
    status.revision ? { catalog: name, revision: status.revision.digest } : [],
  );
  // A catalog that cannot be read does not hide the others.
  const results = useQueries({
    queries: served.map((place) => ({ queryKey: ["packages", place], queryFn: () => packagesAt(place) })),
  });
  const all = results.flatMap(({ data = [] }) => data);
  const categories = all.flatMap(({ summary }) => summary.categories ?? []);
  /** A value that only the address has is shown too, or it would filter unseen. */
  const anyOf = (values: string[], chosen = ""): [string, string][] =>
    [...new Set(["", chosen, ...values])].sort(compare).map((value) => [value, value || "All"]);
  const typed = (name: string) => (event: { currentTarget: HTMLInputElement }) =>
    setQuery({ [name]: event.currentTarget.value, shown: undefined }, { replace: true });
  const [matches, api] = [compileSearch({ q }), provides.trim().toLowerCase()];

  const isWanted = ({ summary, ...found }: Found): boolean =>
    (!catalog || found.catalog === catalog) &&
    (!category || !!summary.categories?.includes(category)) &&
    (!api || !!summary.provides?.flatMap(namesOfApi).some((name) => name.startsWith(api))) &&
    matches(summary);
  return (
    <>
      <Title>Search</Title>
      <div class="fields" role="search">
        <label class="field wide">
          <span>Name or keyword</span>
          <input type="search" value={q} onInput={typed("q")} />
        </label>
        <label class="field">
          <span>Provides the API</span>
          <input type="search" value={provides} placeholder="Certificate" onInput={typed("provides")} />
        </label>
        <Choice
          label="Catalog"
          value={catalog}
          options={anyOf(
            served.map((each) => each.catalog),
            catalog,
          )}
          onChange={(value) => setQuery({ catalog: value })}
        />
        <Choice
          label="Category"
          value={category}
          options={anyOf(categories, category)}
          onChange={(value) => setQuery({ category: value })}
        />
      </div>
      {served.map(({ catalog: name }, index) => {
        const error = results[index]?.failureReason;
        return error && <Problem key={name} title={`Catalog ${name} cannot be searched`} error={error} />;
      })}
      {results.some(({ data, failureReason }) => !data && !failureReason) ? (
        <Loading />
      ) : (
        <Results found={all.filter(isWanted)} hasAny={all.length > 0} />
      )}
    </>
  );
}

function Results({ found, hasAny }: { found: Found[]; hasAny: boolean }): JSX.Element {
  const installed = new Set(installationOf(useLive())?.installed.map((each) => `${each.catalog} ${each.package}`));
  const isInstalled = ({ catalog, summary }: Found): boolean => installed.has(`${catalog} ${summary.name}`);
  const order = (a: Found, b: Found): number =>
    Number(isInstalled(b)) - Number(isInstalled(a)) || compare(a.summary.name, b.summary.name);
  if (found.length === 0) {
    return (
      <Notice title="No package was found">
        {hasAny ? "Try fewer words, or clear a filter." : "Packages show here once a Catalog serves some."}
      </Notice>
    );
  }
  return (
    <>
      <p role="status" class="muted">
        {countOf(found.length, "package")}
      </p>
      <Some items={found.toSorted(order)} step={TILES} name="shown" class="tiles">
        {({ catalog, revision, summary }) => (
          <li key={`${catalog} ${summary.name}`}>
            <Link class="card tile" href={packagePath(catalog, summary.name)}>
              <Icon catalog={catalog} revision={revision} summary={summary} />
              <div>
                <strong>{summary.displayName ?? summary.name}</strong>
                <div class="muted">
                  {summary.name} {summary.channels.find(({ name }) => name === summary.defaultChannel)?.version}
                </div>
              </div>
              <p>{summary.description?.replace(MARKDOWN_MARKS, "")}</p>
              <div class="row">
                <Badge>{catalog}</Badge>
                {isInstalled({ catalog, revision, summary }) && <Badge tone="good">Installed</Badge>}
                {summary.deprecated && <Badge tone="warn">Deprecated</Badge>}
              </div>
            </Link>
          </li>
        )}
      </Some>
    </>
  );
}
