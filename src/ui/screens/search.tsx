import type { JSX } from "preact";
import { Link } from "wouter-preact";
import type { PackageSummary } from "../../client/index.ts";
import { compileSearch } from "../../fbc/describe/search.ts";
import { countOf } from "../../runtime/wording.ts";
import { Choice, Icon, Some } from "../components/facts.tsx";
import { Badge, Loaded, Notice, Problem, Title } from "../components/states.tsx";
import { useAsync } from "../data/async.ts";
import { client, extensionsOf, useLive } from "../data/live.ts";
import { packagePath, useQuery } from "../data/paths.ts";

const TILES = 48;

interface Found {
  catalog: string;
  revision: string;
  summary: PackageSummary;
}

/** A catalog that cannot be read does not hide the others. */
async function loadAll(served: Omit<Found, "summary">[]): Promise<{ all: Found[]; failures: [string, unknown][] }> {
  const failures: [string, unknown][] = [];
  const lists = await Promise.all(
    served.map((place) =>
      client.packages(place.catalog, place).then(
        (summaries) => summaries.map((summary) => ({ ...place, summary })),
        (error: unknown) => (failures.push([place.catalog, error]), []),
      ),
    ),
  );
  return { all: lists.flat().sort((a, b) => a.summary.name.localeCompare(b.summary.name, "en")), failures };
}

export function Search(): JSX.Element {
  const { listings } = useLive();
  const [{ q = "", catalog, category, provides = "" }, setQuery] = useQuery();
  const served = listings.flatMap(({ name, status }) =>
    status.revision ? { catalog: name, revision: status.revision.digest } : [],
  );
  const result = useAsync(() => loadAll(served), [served]);
  const categories = [...new Set(result.value?.all.flatMap(({ summary }) => summary.categories ?? []))].sort((a, b) =>
    a.localeCompare(b, "en"),
  );
  const anyOf = (values: string[]): [string, string][] => [
    ["", "All"],
    ...values.map((value): [string, string] => [value, value]),
  ];
  const typed = (name: string) => (event: { currentTarget: HTMLInputElement }) =>
    setQuery({ [name]: event.currentTarget.value }, { replace: true });
  const [matches, api] = [compileSearch({ q }), provides.trim().toLowerCase()];
  const kindsOf = ({ provides: apis = [] }: PackageSummary): string[] =>
    apis.map((each) => each.replace(/(.*)\/.*\/(.*)/, "$2.$1").toLowerCase());
  const isWanted = ({ summary, ...found }: Found): boolean =>
    (!catalog || found.catalog === catalog) &&
    (!category || !!summary.categories?.includes(category)) &&
    (!api || kindsOf(summary).some((kind) => kind.startsWith(api))) &&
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
          options={anyOf(served.map((each) => each.catalog))}
          onChange={(value) => setQuery({ catalog: value })}
        />
        <Choice
          label="Category"
          value={category}
          options={anyOf(categories)}
          onChange={(value) => setQuery({ category: value })}
        />
      </div>
      <Loaded result={result}>
        {({ all, failures }) => (
          <>
            {failures.map(([name, error]) => (
              <Problem key={name} title={`Catalog ${name} cannot be searched`} error={error} />
            ))}
            <Results found={all.filter(isWanted)} hasAny={all.length > 0} />
          </>
        )}
      </Loaded>
    </>
  );
}

function Results({ found, hasAny }: { found: Found[]; hasAny: boolean }): JSX.Element {
  const installed = new Set(extensionsOf(useLive())?.flatMap((each) => (each.installed ? each.package : [])));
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
      <Some items={found} step={TILES}>
        {(shown) => (
          <ul class="tiles">
            {shown.map(({ catalog, revision, summary }) => (
              <li key={`${catalog} ${summary.name}`}>
                <Link class="card tile" href={packagePath(catalog, summary.name)}>
                  <Icon catalog={catalog} revision={revision} summary={summary} />
                  <div>
                    <strong>{summary.displayName ?? summary.name}</strong>
                    <div class="muted">
                      {summary.name} {summary.channels.find(({ name }) => name === summary.defaultChannel)?.version}
                    </div>
                  </div>
                  <p>{summary.description}</p>
                  <div class="row">
                    <Badge>{catalog}</Badge>
                    {installed.has(summary.name) && <Badge tone="good">Installed</Badge>}
                    {summary.deprecated && <Badge tone="warn">Deprecated</Badge>}
                  </div>
                </Link>
              </li>
            ))}
          </ul>
        )}
      </Some>
    </>
  );
}
