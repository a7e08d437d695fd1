import type { ChannelView, PackageView } from "../fbc/describe/package-view.ts";

/** The upgrade graph as a Mermaid flowchart: a box for each channel, and an arrow for each way to upgrade. */
export function renderMermaid({ channels, defaultChannel }: PackageView): string {
  const lines = channels.flatMap((channel, index) => [
    `  subgraph c${index}[${label(channel.name + (channel.name === defaultChannel ? " (default)" : ""))}]`,
    ...channelLines(channel, `c${index}`).map((line) => `    ${line}`),
    "  end",
  ]);
  const classes = ["  classDef head stroke-width:3px", "  classDef outside stroke-dasharray:4"];
  return `${["flowchart LR", ...lines, ...classes].join("\n")}\n`;
}

/** A skipRange is one node: an arrow from each version in it would pass Mermaid's limit of 500 in real packages. */
function channelLines({ entries, head }: ChannelView, prefix: string): string[] {
  const ids = new Map<string, string>();
  const nodes: string[] = [];
  const node = (name: string, text = name, style = ":::outside"): string => {
    const known = ids.get(name);
    if (known) return known;
    const id = `${prefix}n${ids.size}`;
    ids.set(name, id);
    nodes.push(`${id}[${label(text)}]${style}`);
    return id;
  };
  const oldestFirst = entries.toReversed();
  for (const { name, version = name, deprecation } of oldestFirst) {
    node(name, deprecation === undefined ? version : `${version} (deprecated)`, name === head ? ":::head" : "");
  }
  const arrows = oldestFirst.flatMap(({ name, replaces, skips = [], skipRange }) => [
    ...(replaces ? [`${node(replaces)} --> ${node(name)}`] : []),
    ...skips.map((skipped) => `${node(skipped)} -. skips .-> ${node(name)}`),
    ...(skipRange ? [`${node(skipRange)} -. skipRange .-> ${node(name)}`] : []),
  ]);
  return [...nodes, ...arrows];
}

function label(text: string): string {
  return `"${text.replace(/[^\w .+()=-]/gu, (character) => `#${character.codePointAt(0)};`)}"`;
}
