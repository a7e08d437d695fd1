// Go's parser follows YAML 1.1, in which NEL, LS and PS end a line, and opm writes the last two raw.
import { FAILSAFE_SCHEMA, load, type State } from "js-yaml";

const SEPARATOR = /[\u2028\u2029]/;
const BREAKS = /\r\n|[\r\n\u2028\u2029]/g;
/** Comments, tags and anchors. */
const BEFORE_SCALAR = /^(?:\s+|#.*|[!&]\S*)*/;
/** A noncharacter, which stands for a line feed that must not be folded. */
const KEPT_LINE_FEED = "\ufdd0";

export type Listener = (event: string, state: State) => void;

/** The text with line feeds for those breaks, and a listener that puts LS and PS back into each scalar. */
export function withGoLineBreaks(written: string): { text: string; listener: Listener } | undefined {
  // A regular expression takes a twentieth of a whole unpack.
  if (!["\x85", "\u2028", "\u2029"].some((character) => written.includes(character))) return undefined;
  const source = written.replace(/^\ufeff/, "").replaceAll("\x85", "\n");
  let start: number | undefined;
  const listener: Listener = (event, state) => {
    // A node that closes right after it opened has none inside it.
    const raw = event === "close" && start !== undefined ? source.slice(start, state.position) : "";
    start = event === "open" ? state.position : undefined;
    if (state.kind !== "scalar" || typeof state.result !== "string") return;
    const scalar = raw.replace(BEFORE_SCALAR, "");
    if (SEPARATOR.test(scalar)) state.result = scalar.startsWith("|") ? literal(scalar, state.result) : folded(scalar);
  };
  return { text: source.replace(/[\u2028\u2029]/g, "\n"), listener };
}

function literal(scalar: string, value: string): string {
  const [, ...breaks] = scalar.match(BREAKS) ?? [];
  let index = 0;
  return value.replaceAll("\n", () => SEPARATOR.exec(breaks[index++] ?? "")?.[0] ?? "\n");
}

/** The space around breaks goes, and so does a first line feed, but a separator is never folded into a space. */
function folded(scalar: string): unknown {
  const joined = (scalar.startsWith(">") ? scalar : scalar.trimEnd()).replace(/[ \t\r\n\u2028\u2029]+/g, (run) =>
    SEPARATOR.test(run)
      ? (run.match(BREAKS) ?? [])
          .join("")
          .replace(/^\r?\n/, "")
          .replace(/\r?\n/g, KEPT_LINE_FEED)
      : run,
  );
  return String(load(joined, { schema: FAILSAFE_SCHEMA })).replaceAll(KEPT_LINE_FEED, "\n");
}
