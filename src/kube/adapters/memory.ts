import { gunzipSync, gzipSync } from "node:zlib";
import type { V1ConfigMap } from "@kubernetes/client-node";
import { type Memory, memory } from "../../guard/memory.ts";

/** In the controller's namespace. It is compressed, since one bundle may provide a thousand APIs. */
export const MEMORY_CONFIG_MAP = "catalog-unpacker-installed";
const KEY = "bundles.json.gz";

export function encodeMemory(remembered: Memory): Pick<V1ConfigMap, "binaryData"> {
  return { binaryData: { [KEY]: gzipSync(JSON.stringify(remembered)).toString("base64") } };
}

export function decodeMemory(configMap: V1ConfigMap | undefined): Memory {
  if (!configMap) return {};
  try {
    return memory.parse(JSON.parse(gunzipSync(Buffer.from(configMap.binaryData?.[KEY] ?? "", "base64")).toString()));
  } catch (cause) {
    throw new Error(`the ConfigMap ${MEMORY_CONFIG_MAP} is damaged; delete it, and it is made anew`, { cause });
  }
}
