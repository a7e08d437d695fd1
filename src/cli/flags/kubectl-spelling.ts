/** Respells what kubectl takes and commander does not: `-o=json`, and `--output` for `-o`. */
export function fromKubectlSpelling(args: string[]): string[] {
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  return [...args.slice(0, end).flatMap(respell), ...args.slice(end)];
}

function respell(arg: string): string[] {
  const [, flag, value] = /^(-[a-z]|--output)(?:=(.*))?$/s.exec(arg) ?? [];
  if (flag === undefined) return [arg];
  const short = flag === "--output" ? "-o" : flag;
  return value === undefined ? [short] : [short, value];
}
