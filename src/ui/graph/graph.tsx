import type { JSX } from "preact";
import { useEffect, useId, useMemo, useRef } from "preact/hooks";
import { Link } from "wouter-preact";
import type { ChannelGraph, PackageGraph } from "../../client/index.ts";
import { highestFirst } from "../../fbc/versions/version.ts";
import { clip } from "../../runtime/wording.ts";
import type { ExtensionPlan } from "../../plan/plan.ts";
import { type Edge, edgesOf, KINDS } from "./edges.ts";
import { draw, NODE_HEIGHT } from "./layout.ts";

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
  const focus = nodes.get(selected ?? names.find((name) => installed.has(name)) ?? names[0] ?? "");
  useEffect(() => {
    const { clientWidth = 0, clientHeight = 0 } = frame.current ?? {};
    if (focus) frame.current?.scrollTo(focus.x - clientWidth / 2, focus.y - clientHeight / 2);
  }, [focus?.x, focus?.y]);

  return (
    <figure class="graph">
      <div class="frame" ref={frame}>
        <svg width={width} height={height} role="group" aria-label={label}>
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
      </figcaption>
    </figure>
  );
}
