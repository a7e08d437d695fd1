type Token = "*" | ((character: string) => boolean);

const TOKEN = /\[\^?(?:(?:\\.|[^\\\]-])(?:-(?:\\.|[^\\\]-]))?)+\]|\\.|[^[\\]/gsuy;
const CLASS_RANGE = /\\?(.)(?:-\\?(.))?/gsu;

/** Go's `filepath.Match` for one name: `*`, `?`, `[a-z]`, `[^a-z]` and `\`. A malformed pattern matches nothing. */
export function compileGlob(pattern: string): (name: string) => boolean {
  if (!/[*?[\\]/.test(pattern)) return (name) => name === pattern;
  const parts: string[] = pattern.match(TOKEN) ?? [];
  if (parts.join("") !== pattern) return () => false;
  const tokens = parts.map(compileToken);
  return (name) => matches(tokens, Array.from(name));
}

function compileToken(token: string): Token {
  if (token === "*") return token;
  if (token === "?") return () => true;
  if (token.startsWith("[")) return compileClass(token.slice(1, -1));
  const literal = token.replace(/^\\/, "");
  return (character) => character === literal;
}

function compileClass(body: string): Token {
  const negated = body.startsWith("^");
  const ranges = [...body.slice(negated ? 1 : 0).matchAll(CLASS_RANGE)];
  return (character) => ranges.some(([, low = "", high = low]) => low <= character && character <= high) !== negated;
}

// Not a regular expression, on which a pattern with many stars takes exponential time.
function matches(tokens: Token[], characters: string[]): boolean {
  let next = 0;
  let lastStar: { next: number; at: number } | undefined;
  for (let at = 0; at < characters.length; ) {
    const token = tokens[next++];
    if (token === "*") lastStar = { next, at };
    else if (token?.(characters[at] ?? "")) at++;
    else if (lastStar) [next, at] = [lastStar.next, ++lastStar.at];
    else return false;
  }
  return tokens.slice(next).every((token) => token === "*");
}
