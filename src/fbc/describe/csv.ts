import { firstDocument } from "../check/bundle.ts";
import { anything, orBytes, struct, text } from "../check/shape.ts";
import { DEFAULT_LIMITS } from "../limits.ts";
import type { Base64 } from "../read/base64.ts";
import { parseYaml } from "../read/yaml.ts";

const KIND = "ClusterServiceVersion";
/** How opm starts an object, in which the keys are sorted. */
const JSON_START = /^\{"apiVersion":"[^"]*","kind":"([^"]*)"/;
const START_CHARACTERS = 160;

const embedded = struct({ data: orBytes(text) });
const manifest = struct({ kind: text, metadata: anything, spec: anything });

/** The ClusterServiceVersion among a bundle's `olm.bundle.object` properties. */
export function embeddedCsv(properties: { type: string; value: unknown }[]): ReturnType<typeof manifest> | undefined {
  for (const { type, value } of properties) {
    if (type !== "olm.bundle.object") continue;
    const object = manifest(parseIfCsv(embedded(value, "", []).data), "", []);
    if (object.kind === KIND) return object;
  }
  return undefined;
}

function parseIfCsv(data: Base64): unknown {
  const [, kind = KIND] = JSON_START.exec(Buffer.from(data.slice(0, START_CHARACTERS), "base64").toString()) ?? [];
  if (kind !== KIND) return undefined;
  const bytes = Buffer.from(data.slice(), "base64");
  if (!bytes.includes(KIND)) return undefined;
  const source = bytes.toString();
  try {
    return source.trimStart().startsWith("{")
      ? JSON.parse(source)
      : parseYaml(firstDocument(source), 1, DEFAULT_LIMITS);
  } catch {
    // No rule requires that it parses, and its readers can do without.
    return undefined;
  }
}
