// What the client needs of a browser, in place of client/platform.ts.
import type * as Platform from "../../client/platform.ts";

const TIMEOUT_MS = 30_000;

export const NO_ANSWER = "The program that serves this page does not answer. Start it again.";

export async function request(
  url: string | URL,
  init?: RequestInit,
  timeoutMs = TIMEOUT_MS,
): Promise<{ status: number; headers: Headers; bytes: Uint8Array }> {
  try {
    const response = await fetch(url, { ...init, signal: AbortSignal.timeout(timeoutMs) });
    return { status: response.status, headers: response.headers, bytes: new Uint8Array(await response.arrayBuffer()) };
  } catch (cause) {
    throw new Error(NO_ANSWER, { cause });
  }
}

export const defaultSend: typeof Platform.defaultSend = async ({ url }) => {
  const { status, headers, bytes } = await request(url);
  async function* body(): AsyncGenerator<Uint8Array> {
    yield bytes;
  }
  return { statusCode: status, headers: Object.fromEntries(headers), [Symbol.asyncIterator]: body };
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
