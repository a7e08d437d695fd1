import { gvkProperty, requiredPackageProperty } from "../check/schemas.ts";
import { anything, listOf, struct } from "../check/shape.ts";

/** Something that a bundle cannot be installed without. An API's name is `GROUP/VERSION/KIND`. */
export interface Need {
  kind: "package" | "API";
  name: string;
  range?: string;
}

const constraint = struct({ package: anything, gvk: anything, all: struct({ constraints: listOf(anything) }) });

export function needsOf(properties: { type: string; value: unknown }[]): Need[] {
  return properties.flatMap(({ type, value }) => {
    if (type === "olm.package.required") return packageNeed(value);
    if (type === "olm.gvk.required") return apiNeed(value);
    return type === "olm.constraint" ? constraintNeeds(value) : [];
  });
}

export function apiNeed(value: unknown): Need {
  const { group, version, kind } = gvkProperty(value, "", []);
  return { kind: "API", name: `${group}/${version}/${kind}` };
}

function packageNeed(value: unknown): Need {
  const { packageName, versionRange } = requiredPackageProperty(value, "", []);
  return { kind: "package", name: packageName, range: versionRange };
}

/** Only what must hold: a choice, a negation or a CEL rule may be met in another way. */
function constraintNeeds(value: unknown): Need[] {
  const { package: required, gvk, all } = constraint(value, "", []);
  return [
    ...(required ? [packageNeed(required)] : []),
    ...(gvk ? [apiNeed(gvk)] : []),
    ...all.constraints.flatMap(constraintNeeds),
  ];
}
