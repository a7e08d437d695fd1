// Each entry of the browser's history keeps its scroll position. The browser's own restoring gives up before a view has loaded.
import { navigate } from "wouter-preact/use-browser-location";

const RESTORE_FOR_MS = 5000;

let restoring: AbortController | undefined;

/** A new screen starts at its top. A change within one, such as of the version, stays where it is. */
export function go(to: string, { replace = false } = {}): void {
  restoring?.abort();
  save();
  const before = screenOf(location);
  navigate(to, { replace, state: history.state });
  if (screenOf(location) === before) return;
  scrollTo(0, 0);
  document.querySelector("main")?.focus({ preventScroll: true });
}

export function keepPlace(): void {
  history.scrollRestoration = "manual";
  addEventListener("scrollend", save);
  addEventListener("popstate", restore);
  for (const input of ["wheel", "keydown", "pointerdown"]) addEventListener(input, () => restoring?.abort());
  restore();
}

function screenOf({ pathname, search }: Location): string {
  return `${pathname} ${new URLSearchParams(search).get("action")}`;
}

function save(): void {
  if (restoring?.signal.aborted !== false) history.replaceState({ top: scrollY }, "");
}

function restore(): void {
  restoring?.abort();
  const own = new AbortController();
  restoring = own;
  const top = Number(history.state?.top ?? 0);
  const growth = new ResizeObserver(() => scrollTo(0, top));
  growth.observe(document.body);
  own.signal.addEventListener("abort", () => growth.disconnect());
  setTimeout(() => own.abort(), RESTORE_FOR_MS);
}
