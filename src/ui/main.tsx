import { QueryClientProvider } from "@tanstack/preact-query";
import { type ComponentType, type JSX, render } from "preact";
import { useEffect, useErrorBoundary } from "preact/hooks";
import { Link, Route, Router, Switch, useLocation } from "wouter-preact";
import { Loaded, Loading, Notice, Problem } from "./components/states.tsx";
import { type Live, LiveContext, loadState, useFollowed, whyNotKnown } from "./data/live.ts";
import { queries, useLoad } from "./data/load.ts";
import { go, keepPlace } from "./data/place.ts";
import { Catalogs } from "./screens/catalogs.tsx";
import { Search } from "./screens/search.tsx";

const BETWEEN_RELOADS_MS = 5000;

/** The other screens bring the policy, Markdown and graph layout, which the first ones do without. */
function lazy(name: string, load: () => Promise<ComponentType>): () => JSX.Element {
  // A browser never asks again for a module that has failed, so only a reload helps, once the server is back.
  async function recover(cause: unknown): Promise<never> {
    await loadState();
    if (performance.now() > BETWEEN_RELOADS_MS) location.reload();
    throw new Error("Part of the page could not be loaded. It is about to reload.", { cause });
  }
  return () => (
    <Loaded result={useLoad(["screen", name], () => load().catch(recover))}>{(Screen) => <Screen />}</Loaded>
  );
}

const Package = lazy("package", async () => (await import("./screens/package.tsx")).Package);
const Review = lazy("review", async () => (await import("./screens/review.tsx")).Review);
const History = lazy("history", async () => (await import("./screens/history.tsx")).History);

function App(): JSX.Element {
  const { value: live, error } = useFollowed();
  const [path] = useLocation();
  const [fault, forget] = useErrorBoundary();
  useEffect(forget, [path]);
  return (
    <>
      <header class="top">
        <span class="brand">
          <img src="/ui/assets/icon.svg" alt="" width="24" height="24" />
          <span>catalog-unpacker</span>
        </span>
        <nav aria-label="Main">
          <Link href="/" aria-current={path === "/" && "page"}>
            Catalogs
          </Link>
          <Link href="/search" aria-current={path === "/search" && "page"}>
            Search
          </Link>
        </nav>
        {live && live.listings.length > 0 && live.editable.length === 0 && <span class="badge">Read-only</span>}
      </header>
      <main tabIndex={-1}>
        {error !== undefined && (
          <div class="sticky">
            <Problem title={live ? "What is shown may be out of date" : undefined} error={error} />
          </div>
        )}
        {fault !== undefined && <Problem error={fault} />}
        {!live && error === undefined && <Loading />}
        {live && !fault && (
          <LiveContext.Provider value={live}>
            <Hidden live={live} />
            <Switch>
              <Route path="/" component={Catalogs} />
              <Route path="/search" component={Search} />
              <Route path="/catalogs/:catalog/packages/:name" component={Package} />
              <Route path="/catalogs/:catalog/review/:digest?" component={Review} />
              <Route path="/catalogs/:catalog/history" component={History} />
              <Route>
                <Notice title="There is no such page">
                  Go to the <Link href="/">catalogs</Link>.
                </Notice>
              </Route>
            </Switch>
          </LiveContext.Provider>
        )}
      </main>
    </>
  );
}

function Hidden({ live }: { live: Live }): JSX.Element | null {
  const isKnown = live.installation && !("why" in live.installation);
  if (isKnown || !live.listings.some(({ olm, catalogSource }) => olm ?? catalogSource)) return null;
  return (
    <Notice tone="warn" title="Installed extensions are not shown">
      {whyNotKnown(live)}
    </Notice>
  );
}

keepPlace();
render(
  <QueryClientProvider client={queries}>
    <Router base="/ui" aroundNav={(_, to, options) => go(to, options)}>
      <App />
    </Router>
  </QueryClientProvider>,
  document.body,
);
