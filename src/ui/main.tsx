import { type ComponentType, type JSX, render } from "preact";
import { useEffect, useErrorBoundary, useRef } from "preact/hooks";
import { Link, Route, Router, Switch, useLocation } from "wouter-preact";
import { Loaded, Notice, Problem } from "./components/states.tsx";
import { useAsync } from "./data/async.ts";
import { LiveContext, useFollowed } from "./data/live.ts";
import { Catalogs } from "./screens/catalogs.tsx";
import { Search } from "./screens/search.tsx";

/** The other screens bring the resolver, Markdown and graph layout, which the first one does without. */
function lazy(load: () => Promise<ComponentType>): () => JSX.Element {
  return () => <Loaded result={useAsync(load, [])}>{(Screen) => <Screen />}</Loaded>;
}

const Package = lazy(async () => (await import("./screens/package.tsx")).Package);
const Review = lazy(async () => (await import("./screens/review.tsx")).Review);
const History = lazy(async () => (await import("./screens/history.tsx")).History);

function App(): JSX.Element {
  const { value: live, error } = useFollowed();
  const [path] = useLocation();
  const [fault, forget] = useErrorBoundary();
  const [main, first] = [useRef<HTMLElement>(null), useRef(path)];
  useEffect(() => {
    if (path === first.current) return;
    first.current = path;
    forget();
    if (!main.current?.contains(document.activeElement)) main.current?.focus();
    scrollTo(0, 0);
  }, [path]);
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
        {live && !live.canEdit && <span class="badge">Read-only</span>}
      </header>
      <main ref={main} tabIndex={-1}>
        {(fault ?? error) !== undefined && <Problem error={fault ?? error} />}
        {!live && error === undefined && (
          <p role="status" class="loading">
            Loading…
          </p>
        )}
        {live && !fault && (
          <LiveContext.Provider value={live}>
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

render(
  <Router base="/ui">
    <App />
  </Router>,
  document.body,
);
