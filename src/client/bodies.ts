import type { CatalogRecord } from "../api/content.ts";
import { CatalogError } from "./connection.ts";
import { sha256, text } from "./platform.ts";

export async function jsonOf<Value>(body: AsyncIterable<Uint8Array>): Promise<Value> {
  return parse(await text(body));
}

export async function* recordsOf(body: AsyncIterable<Uint8Array>): AsyncGenerator<CatalogRecord> {
  const decoder = new TextDecoder();
  let line = "";
  for await (const chunk of body) {
    const [first, ...others] = decoder.decode(chunk, { stream: true }).split("\n");
    line += first;
    for (const next of others) {
      yield parse<CatalogRecord>(line);
      line = next;
    }
  }
  if (line + decoder.decode() !== "") throw new CatalogError("the answer ends in the middle of a record");
}

export async function* verified(body: AsyncIterable<Uint8Array>, digest: string): AsyncGenerator<Uint8Array> {
  const hash = sha256();
  for await (const chunk of body) {
    hash.update(chunk);
    yield chunk;
  }
  const actual = `sha256:${await hash.hex()}`;
  if (actual !== digest) throw new CatalogError(`the records have digest ${actual}, not ${digest}; discard them`);
}

function parse<Value>(json: string): Value {
  try {
    return JSON.parse(json);
  } catch (cause) {
    throw new CatalogError("the answer is not JSON; check that the URL is a catalog-unpacker's", { cause });
  }
}
