import { graphlib, layout } from "@dagrejs/dagre";
import type { Edge } from "./edges.ts";

export const NODE_HEIGHT = 30;
const MARGIN = 14;

export interface Point {
  x: number;
  y: number;
}

export interface Drawing {
  width: number;
  height: number;
  nodes: Map<string, Point & { width: number }>;
  paths: { edge: Edge; d: string }[];
}

/** Upgrades point upwards. `laidOut` shape the graph, and `added` go round its side, so they move nothing. */
export function draw(widths: ReadonlyMap<string, number>, laidOut: Edge[], added: Edge[]): Drawing {
  // Names are untrusted, and the library keeps them as an object's keys.
  const ids = new Map([...widths.keys()].map((name, index) => [name, String(index)]));
  const idOf = (name: string): string => ids.get(name) ?? "";
  const graph = new graphlib.Graph().setGraph({
    rankdir: "TB",
    ranksep: 26,
    nodesep: 14,
    edgesep: 14,
    marginx: MARGIN,
    marginy: MARGIN,
  });
  for (const [name, width] of widths) graph.setNode(idOf(name), { width, height: NODE_HEIGHT });
  for (const { from, to, kind } of laidOut)
    graph.setEdge(idOf(to), idOf(from), { weight: kind === "replaces" ? 8 : 1 });
  layout(graph);

  const nodes: Drawing["nodes"] = new Map([...widths.keys()].map((name) => [name, graph.node(idOf(name))]));
  const { width = 0, height = 0 } = graph.graph();
  const straight = laidOut.map((edge) => ({
    edge,
    d: curveThrough(graph.edge(idOf(edge.to), idOf(edge.from)).points.toReversed()),
  }));
  const bends = added.map((edge) => {
    const [from, to] = [edge.from, edge.to].map((name) => nodes.get(name) ?? { x: 0, y: 0, width: 0 });
    const [start, end] = [from, to].map((node) => `${(node?.x ?? 0) + (node?.width ?? 0) / 2},${node?.y}`);
    const reach = width + Math.min(Math.abs((from?.y ?? 0) - (to?.y ?? 0)) / 5, 90);
    return { edge, reach, d: `M${start}C${reach},${from?.y} ${reach},${to?.y} ${end}` };
  });
  return { width: Math.max(width, ...bends.map(({ reach }) => reach)), height, nodes, paths: [...bends, ...straight] };
}

export function boxAround(nodes: (Point & { width: number })[]): Point & { width: number; height: number } {
  const across = nodes.flatMap(({ x, width }) => [x - width / 2 - MARGIN, x + width / 2 + MARGIN]);
  const down = nodes.flatMap(({ y }) => [y - NODE_HEIGHT, y + NODE_HEIGHT]);
  const [x, y] = [Math.min(...across), Math.min(...down)];
  return { x, y, width: Math.max(...across) - x, height: Math.max(...down) - y };
}

function curveThrough(points: Point[]): string {
  const steps = points.map(({ x, y }, index) => {
    const next = points[index + 1];
    if (index === 0 || !next) return `${index === 0 ? "M" : "L"}${x},${y}`;
    return `Q${x},${y} ${(x + next.x) / 2},${(y + next.y) / 2}`;
  });
  return steps.join("");
}
