import { codeOf, Failure } from "../api/failure.ts";
import { ProxyRefusal } from "./client.ts";

const ADD_AUTHORITY = "name its CA with caConfigMap or --ca-file";

const CERTIFICATE_PROBLEMS: Record<string, string> = {
  CERT_HAS_EXPIRED: "has expired; renew it",
  CERT_NOT_YET_VALID: "is not valid yet; check the clocks",
  ERR_TLS_CERT_ALTNAME_INVALID: "is for another name; use a name that it lists",
};
const UNKNOWN_AUTHORITY = /CERT|UNABLE_TO_VERIFY|INVALID_CA|INVALID_PURPOSE/;

const CUT = "the connection was cut";
const NOT_TLS = "it does not speak TLS; for a registry on plain HTTP, set plainHTTP or --plain-http";
const CONNECTION_PROBLEMS: Record<string, string> = {
  ECONNREFUSED: "the connection was refused",
  ENOTFOUND: "the name does not resolve",
  EAI_AGAIN: "the name does not resolve",
  EHOSTUNREACH: "there is no route to it",
  ENETUNREACH: "there is no route to it",
  ETIMEDOUT: "the connection timed out",
  ESTALLED: "it stopped answering",
  ECONNRESET: CUT,
  EPIPE: CUT,
  EPROTO: NOT_TLS,
  ERR_SSL_WRONG_VERSION_NUMBER: NOT_TLS,
  ERR_SSL_PACKET_LENGTH_TOO_LONG: NOT_TLS,
};

/** Built from the error's code, because its text holds addresses and ports that change from one try to the next. */
export function networkFailure(error: unknown, url: URL, proxy: URL | undefined): Failure {
  const code = codeOf(error) ?? "";
  const peer = proxy ? `${url.host} through the proxy ${proxy.host}` : url.host;
  const options = { retry: "withBackoff", cause: error } as const;

  const distrust =
    CERTIFICATE_PROBLEMS[code] ??
    (UNKNOWN_AUTHORITY.test(code) ? `is not signed by a trusted authority; ${ADD_AUTHORITY}` : undefined);
  if (distrust) return new Failure("UntrustedCertificate", `the certificate of ${peer} ${distrust}`, options);

  // The SOCKS client's errors have no code.
  const refusal =
    error instanceof ProxyRefusal
      ? error.message
      : !code && proxy?.protocol.startsWith("socks") && "the SOCKS proxy gave no connection";
  const problem = refusal
    ? `${refusal}; check HTTPS_PROXY, HTTP_PROXY and NO_PROXY`
    : (CONNECTION_PROBLEMS[code] ?? `the exchange failed (${code || "not valid HTTP"})`);
  return new Failure("SourceUnavailable", `cannot fetch from ${peer}: ${problem}`, options);
}

/** As when a server closes an idle connection just as it is used again. */
export function wasCut(error: unknown): boolean {
  return error instanceof Failure && CONNECTION_PROBLEMS[codeOf(error.cause) ?? ""] === CUT;
}
