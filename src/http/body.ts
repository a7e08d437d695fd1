import type * as z from "zod";
import { textOf } from "../runtime/text.ts";

/** Undefined when the bytes are not JSON of that shape. The parser's own message would quote them, secrets included. */
export function parseJson<Schema extends z.ZodType>(schema: Schema, bytes: Buffer): z.output<Schema> | undefined {
  try {
    return schema.safeParse(JSON.parse(textOf(bytes) ?? "")).data;
  } catch {
    return undefined;
  }
}

/** A small body, whole. Undefined when it is longer than `maxBytes`. */
export async function readAtMost(body: AsyncIterable<Buffer>, maxBytes: number): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of body) {
    length += chunk.length;
    if (length > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
