import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";

/** A random token in the address that is printed. A browser trades it for a cookie, so that no view's address holds it. */
export class Pass {
  readonly token = randomBytes(24).toString("base64url");

  /** Gives whether it has answered. */
  redeem(response: ServerResponse, parameters: URLSearchParams): boolean {
    if (!this.#matches(parameters.get("token"))) return false;
    const cookie = `${cookieName(response.req)}=${this.token}; Path=/; HttpOnly; SameSite=Strict`;
    const { pathname, searchParams } = new URL(response.req.url ?? "", "http://localhost");
    searchParams.delete("token");
    const query = searchParams.size > 0 ? `?${searchParams.toString()}` : "";
    const location = pathname.startsWith("/ui/") ? pathname + query : "/ui/";
    response.writeHead(303, { "set-cookie": cookie, location, "cache-control": "no-store" }).end();
    return true;
  }

  isShownBy(request: IncomingMessage): boolean {
    const prefix = `${cookieName(request)}=`;
    const cookie = request.headers.cookie?.split(/; */).find((each) => each.startsWith(prefix));
    return this.#matches(cookie?.slice(prefix.length));
  }

  #matches(text: string | null | undefined): boolean {
    return timingSafeEqual(hashOf(text ?? ""), hashOf(this.token));
  }
}

/** Cookies do not tell ports apart. */
function cookieName({ socket }: IncomingMessage): string {
  return `catalog-unpacker-${socket.localPort}`;
}

function hashOf(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}
