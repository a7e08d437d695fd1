import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useQuery } from "../data/paths.ts";

interface Props<T> {
  items: T[];
  step: number;
  /** The parameter of the address that says how many are shown. */
  name: string;
  class: string;
  children: (item: T, index: number) => JSX.Element;
}

/** A list of the first of many, with more on request. `children` gives each `li`. */
export function Some<T>({ items, step, name, children, ...list }: Props<T>): JSX.Element {
  const [query, setQuery] = useQuery();
  const count = Math.max(step, Number(query[name]) || 0);
  const [element, firstNew] = [useRef<HTMLUListElement>(null), useRef(-1)];
  useLayoutEffect(() => {
    const item = element.current?.children[firstNew.current];
    firstNew.current = -1;
    if (!(item instanceof HTMLElement)) return;
    item.tabIndex = -1;
    (item.querySelector<HTMLElement>("a, summary") ?? item).focus({ preventScroll: true });
  }, [count]);
  function showMore(): void {
    firstNew.current = count;
    setQuery({ [name]: String(count + step) }, { replace: true });
  }
  return (
    <>
      <ul ref={element} {...list}>
        {items.slice(0, count).map(children)}
      </ul>
      {items.length > count && (
        <button type="button" class="more" onClick={showMore}>
          Show more ({items.length - count} left)
        </button>
      )}
    </>
  );
}
