import { Environment, ParseError } from "@marcbachmann/cel-js";
import { compareVersions, parseVersion, type Version } from "../../fbc/versions/version.ts";
import { quote } from "../../runtime/wording.ts";
import { Prevented, type Property, Unpredictable } from "./bundle.ts";

/** Each loop inside another multiplies the work, and the rule is a catalog author's. */
const MAX_LOOPS = 3;
const LOOP = /\.\s*(?:all|exists|exists_one|map|filter|bind)\s*\(/g;

/** Compiles an `olm.constraint`'s rule. As in OLM, one that fails on a bundle does not match it. */
export function compileCel(rule: string): (properties: Property[]) => boolean {
  const cannot = (why: string): Error => new Unpredictable(`the CEL rule ${quote(rule)} cannot be evaluated: ${why}`);
  const program = parse(rule);
  const { valid, type, error } = program.check();
  // OLM's CEL has functions that ours lacks, so only its grammar is sure to be the same.
  if (!valid) throw cannot(firstLineOf(error));
  if (type !== "bool" && type !== "dyn") throw new Prevented(`the CEL rule ${quote(rule)} gives no boolean`);
  if (/\bmatches\s*\(/.test(rule)) throw cannot("regular expressions differ from Go's");
  if ((rule.match(LOOP)?.length ?? 0) > MAX_LOOPS) throw cannot(`it has more than ${MAX_LOOPS} loops`);
  return (properties) => {
    try {
      return program({ properties }) === true;
    } catch {
      return false;
    }
  };
}

function parse(rule: string): ReturnType<Environment["parse"]> {
  const environment = new Environment({ homogeneousAggregateLiterals: false })
    .registerVariable("properties", "list<map<string, dyn>>")
    .registerFunction("semver_compare(dyn, dyn): int", (a: unknown, b: unknown) =>
      BigInt(Math.sign(compareVersions(tolerant(a), tolerant(b)))),
    );
  try {
    return environment.parse(rule);
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    throw new Prevented(`the CEL rule ${quote(rule)} does not compile: ${firstLineOf(error)}`);
  }
}

/** As blang/semver's `ParseTolerant`, which takes `v4.8`. */
function tolerant(value: unknown): Version {
  const written = String(value).trim().replace(/^v/, "");
  const whole = /^\d+(\.\d+)?$/.test(written) ? `${written}.0.0`.split(".", 3).join(".") : written;
  const version = parseVersion(whole.replace(/^[\d.]+/, (core) => core.replace(/\b0+(?=\d)/g, "")));
  if (!version) throw new Error("not a version");
  return version;
}

function firstLineOf(error: Error | undefined): string {
  return error?.message.split("\n")[0] ?? "";
}
