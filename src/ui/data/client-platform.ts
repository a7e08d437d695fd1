// What the client needs of a browser, in place of client/platform.ts.
import type * as Platform from "../../client/platform.ts";

export const defaultSend: typeof Platform.defaultSend = async ({ url, signal }) => {
  const response = await fetch(url, { signal });
  async function* body(): AsyncGenerator<Uint8Array> {
    yield new Uint8Array(await response.arrayBuffer());
  }
  return { statusCode: response.status, headers: Object.fromEntries(response.headers), [Symbol.asyncIterator]: body };
};

export async function text(body: AsyncIterable<Uint8Array>): Promise<string> {
  const decoder = new TextDecoder();
  let whole = "";
  for await (const chunk of body) whole += decoder.decode(chunk, { stream: true });
  return whole;
}

export const sleep: typeof Platform.sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** The browser has done it. */
export const decompressed: typeof Platform.decompressed = (response) => response;

export const sha256: typeof Platform.sha256 = () => {
  throw new Error("the page never reads a whole catalog");
};
