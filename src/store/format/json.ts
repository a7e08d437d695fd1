import type * as z from "zod";

/** For text that may be damaged. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function parseAs<Value>(schema: z.ZodType<Value>, text: string): Value | undefined {
  return schema.safeParse(parseJson(text)).data;
}
