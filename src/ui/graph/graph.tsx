import type { JSX } from "preact";
import { useId, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { Link } from "wouter-preact";
import type { ChannelGraph, PackageGraph } from "../../client/index.ts";
import { highestFirst } from "../../fbc/versions/version.ts";
import { clip } from "../../runtime/wording.ts";
import type { ExtensionPlan } from "../../plan/plan.ts";
import { useQuery } from "../data/paths.ts";
import { type Edge, edgesOf, KINDS } from "./edges.ts";
import { boxAround, draw, NODE_HEIGHT } from "./layout.ts";

/** Ranges can join every version to every later one. Past this, only one way on is drawn for each. */
const MAX_EDGES = 24;
const MAX_VERSIONS = 1000;
const CHARACTER_WIDTH = 7.6;

interface Props {
  graph: PackageGraph;
  channel: ChannelGraph;
  plans: ExtensionPlan[];
  label: string;
  selected?: string;
  /** Words for some bundles, such as "new". */
  marks?: ReadonlyMap<string, string>;
  hrefOf: (bundle: string) => string;
}

export function UpgradeGraph(props: Props): JSX.Element {
  const count = props.channel.entries.length;
  if (count > MAX_VERSIONS)
    return <p class="muted">{count} versions are too many to draw. kubectl catalog show lists them.</p>;
  return <Drawn {...props} />;
}

function Drawn({ graph, channel, plans, label, selected, marks, hrefOf }: Props): JSX.Element {
  const [id, frame] = [useId(), useRef<HTMLDivElement>(null)];
  const versions = useMemo(() => new Map(graph.bundles.map(({ name, version }) => [name, version])), [graph]);
  const ways = useMemo(() => edgesOf(channel, versions), [channel, versions]);
  const installed = new Set(plans.map((plan) => plan.installed?.bundle));
  const routes = plans.map((plan) => [plan.installed?.bundle, ...plan.steps.map(({ bundle }) => bundle)]);
  const isPlanned = ({ from, to }: Edge): boolean =>
    routes.some((route) => route.includes(from) && route[route.indexOf(from) + 1] === to);
  const notesOf = (name: string): string[] =>
    [
      name === channel.head && "head",
      installed.has(name) && "installed",
      graph.deprecations.some((each) => each.schema === "olm.bundle" && each.name === name) && "deprecated",
      marks?.get(name),
    ].filter((note) => typeof note === "string");
  const versionOf = (name: string): string => clip(versions.get(name) ?? name, 32);
  const names = channel.entries.map(({ name }) => name).sort((a, b) => highestFirst(versions.get(a), versions.get(b)));
  const widths = new Map(
    names.map((name) => [name, 24 + CHARACTER_WIDTH * [versionOf(name), ...notesOf(name)].join(" ").length]),
  );

  const isThinned = ways.flat().length > Math.max(MAX_EDGES, names.length);
  const laidOut = isThinned ? ways.flatMap((edges) => edges.slice(0, 1)) : ways.flat();
  const added = isThinned
    ? ways.flatMap((edges) => edges.slice(1)).filter((edge) => edge.from === selected || isPlanned(edge))
    : [];
  const { width, height, nodes, paths } = useMemo(
    () => draw(widths, laidOut, added),
    [ways, JSON.stringify([[...widths], added])],
  );
  const onPath = routes.flat().flatMap((name) => nodes.get(name ?? "") ?? []);
  const path = onPath.length > 0 ? boxAround(onPath) : { x: 0, y: 0, width, height };
  const [{ fit }, setQuery] = useQuery();
  const isFitted = fit === label;
  const focus = nodes.get(selected ?? "") ?? onPath[0] ?? nodes.get(channel.head ?? names[0] ?? "");
  useLayoutEffect(() => {
    const { clientWidth = 0, clientHeight = 0 } = frame.current ?? {};
    if (!focus) return;
    // As much of the path is shown as leaves its start in view.
    const middle = selected || onPath.length === 0 ? focus.y : path.y + path.height / 2;
    const top = Math.max(middle - clientHeight / 2, focus.y + NODE_HEIGHT - clientHeight);
    frame.current?.scrollTo(focus.x - clientWidth / 2, Math.min(top, focus.y - NODE_HEIGHT));
  }, [focus?.x, focus?.y, path.y, isFitted]);

  return (
    <figure class="graph">
      <div class={isFitted ? "frame fitted" : "frame"} ref={frame}>
        <svg
          {...(isFitted
            ? { viewBox: `${path.x} ${path.y} ${path.width} ${path.height}`, width: path.width }
            : { width, height })}
          role="group"
          aria-label={label}
        >
          <marker
            id={id}
            viewBox="0 0 8 8"
            refX="8"
            refY="4"
            markerWidth="8"
            markerHeight="8"
            markerUnits="userSpaceOnUse"
            orient="auto"
          >
            <path d="M0,0L8,4L0,8z" />
          </marker>
          {paths.map(({ edge, d }) => (
            <path
              key={d}
              d={d}
              class={`edge ${edge.kind} ${isPlanned(edge) ? "planned" : ""}`}
              marker-end={`url(#${id})`}
            />
          ))}
          {[...nodes].map(([name, node]) => (
            <Link
              key={name}
              href={hrefOf(name)}
              class={`node ${notesOf(name).join(" ")}`}
              aria-current={name === selected}
            >
              <rect
                x={node.x - node.width / 2}
                y={node.y - NODE_HEIGHT / 2}
                width={node.width}
                height={NODE_HEIGHT}
                rx="7"
              />
              <text x={node.x} y={node.y + 4}>
                {versionOf(name)}
                <tspan>
                  {notesOf(name)
                    .map((note) => ` ${note}`)
                    .join("")}
                </tspan>
              </text>
            </Link>
          ))}
        </svg>
      </div>
      <figcaption>
        {[...KINDS, ...(paths.some(({ edge }) => isPlanned(edge)) ? ["planned"] : [])].map((kind) => (
          <span key={kind}>
            <svg width="26" height="8" aria-hidden="true">
              <path d="M0,4H26" class={`edge ${kind}`} />
            </svg>{" "}
            {kind}
          </span>
        ))}
        {isThinned && <span>Each version shows one way on. Choose one to see all of its own.</span>}
        <button type="button" onClick={() => setQuery({ fit: isFitted ? undefined : label }, { replace: true })}>
          {isFitted ? "Full size" : onPath.length > 0 ? "Fit the planned path" : "Fit the graph"}
        </button>
        {plans
          .filter(({ steps }) => steps.length > 0)
          .map(({ name, installed: from, steps }) => (
            <p key={name} class="steps">
              <b>{name}</b>:{" "}
              {[from ?? [], steps]
                .flat()
                .map(({ version }) => version)
                .join(" → ")}
            </p>
          ))}
      </figcaption>
    </figure>
  );
}
