import { Failure } from "../api/failure.ts";
import { describeIssues, PLACEHOLDER } from "../api/fields.ts";
import { type Source, sourceFields, sourceMembers } from "../api/source.ts";

/** From the start of a URL, of `user@host:path` or of an image reference to the character that ends its host. */
const THROUGH_HOST = /^(?:[a-z]+:\/\/[^/?]*[/?]?|[^/@]*@(?:\[[^\]]*\]|[^/:]*):|[^/]*\/?)/;

type Variables = Record<string, string>;

/** The source with each `{name}` replaced. The result is checked again, because no API server has seen it. */
export function fillVariables(source: Source, variables: Variables): Source {
  const member = source[source.type] ?? {};
  const roles = sourceFields[source.type].variables;
  const changes = Object.entries(member)
    .filter(([field, value]) => roles[field] && hasVariable(value))
    .map(([field, value]) => {
      if (roles[field] === "address") refuseVariableInHost(String(value), field);
      return [field, fill(value, `${source.type}.${field}`, variables)] as const;
    });
  if (changes.length === 0) return source;

  const filled = sourceMembers[source.type].safeParse({ ...member, ...Object.fromEntries(changes) });
  if (filled.success) return { ...source, [source.type]: filled.data };
  throw invalid(
    `with its variables filled, the ${source.type} source is not valid (${describeIssues(filled.error)}); fix the value or the field`,
  );
}

function hasVariable(value: unknown): boolean {
  if (typeof value === "object" && value !== null) return Object.values(value).some(hasVariable);
  return typeof value === "string" && new RegExp(PLACEHOLDER).test(value);
}

/** What follows the character that ends the host cannot change the host, so this also holds for every value. */
function refuseVariableInHost(address: string, field: string): void {
  if (!hasVariable(THROUGH_HOST.exec(address)?.[0])) return;
  throw invalid(`${field} has a variable in its host, and credentials follow the host; write the host out`);
}

function fill(value: unknown, field: string, variables: Variables): unknown {
  if (typeof value === "string") {
    return value.replace(new RegExp(PLACEHOLDER, "g"), (name) => valueOf(name.slice(1, -1), field, variables));
  }
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, inner]) => [name, fill(inner, `${field}.${name}`, variables)]),
  );
}

function valueOf(name: string, field: string, variables: Variables): string {
  // A value from `kubectl create configmap --from-file` or a YAML block ends in a newline.
  const value = Object.hasOwn(variables, name) ? variables[name]?.trim() : undefined;
  if (value === undefined) {
    const known = Object.keys(variables).toSorted().join(", ") || "none";
    throw invalid(
      `${field} uses the unknown variable {${name}}; add it to the ConfigMap that variablesFrom names (known: ${known})`,
    );
  }
  if (/[{}]/.test(value)) throw invalid(`the value of {${name}} holds a brace, and values are not filled; remove it`);
  return value;
}

function invalid(message: string): Failure {
  return new Failure("InvalidVariable", message, { retry: "onChange" });
}
