import type { OutgoingHttpHeaders } from "node:http";

const HEADERS_BY_STATUS: Record<number, OutgoingHttpHeaders> = {
  401: { "www-authenticate": 'Bearer realm="catalog-unpacker"' },
  503: { "retry-after": "1" },
};

/** An expected answer other than success. Its message is for the caller. */
export class HttpError extends Error {
  readonly status: number;
  readonly headers: OutgoingHttpHeaders;

  constructor(status: number, message: string, headers: OutgoingHttpHeaders = {}) {
    super(message);
    this.status = status;
    this.headers = { ...HEADERS_BY_STATUS[status], ...headers };
  }
}
