import { Refused } from "./refusal.ts";

const START_CHARACTERS = 200;

const pointer = (tool: string, command: string): string =>
  `this is a ${tool} pointer, not the content; run ${command} and use that folder, or commit the content itself`;

export const ANNEX_POINTER = pointer("git-annex", "git annex get and git annex unlock");

const POINTERS: [start: RegExp, message: string][] = [
  [/^version https:\/\/(git-lfs|hawser)\.github\.com\/spec\//, pointer("Git LFS", "git lfs pull")],
  [/^\/annex\/objects\//, ANNEX_POINTER],
  [/^outs:\s+- (md5|hash|etag):/, pointer("DVC", "dvc pull")],
];

/** Such a file stands for a part of the catalog, so ignoring it is no fix. */
export function refusePointer(text: string, line: number): void {
  const message = POINTERS.find(([start]) => start.test(text.slice(0, START_CHARACTERS)))?.[1];
  if (message) throw new Refused(line, message);
}
