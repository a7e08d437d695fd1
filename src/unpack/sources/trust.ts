import { createSecureContext } from "node:tls";
import { Failure } from "../../api/failure.ts";
import type { TransportOptions } from "../../http/transport.ts";
import { type Context, describeReference, type Install, type ObjectReference } from "../unpacker.ts";
import { authorityReferences, readAuthorities } from "./authorities.ts";

/** The fields with which a source says whom to trust, and what to show. */
export interface TrustFields {
  caConfigMap?: string;
  clientCertSecret?: string;
}

export type Trust = Pick<TransportOptions, "authorities" | "client">;

export function trustReferences(source: TrustFields, install: Install): ObjectReference[] {
  return [...authorityReferences(source.caConfigMap, install), ...clientReferences(source, install)];
}

export async function readTrust(source: TrustFields, context: Context): Promise<Trust> {
  const authorities = await readAuthorities(source.caConfigMap, context);
  const references = clientReferences(source, context.install);
  if (references.length === 0) return { authorities };
  const [first, second = first] = await Promise.all(references.map((reference) => context.read(reference)));
  const cert = (first?.get("tls.crt") ?? first?.get("content"))?.toString();
  const key = (second?.get("tls.key") ?? second?.get("content"))?.toString();
  if (cert && key && isPair(cert, key)) return { authorities, client: { cert, key } };
  const subject = references.map(describeReference).join(" and ");
  const problem = first
    ? "must be a PEM certificate and its key, with no passphrase; a Secret holds them as tls.crt and tls.key"
    : "does not exist; create it";
  throw new Failure("Unauthorized", `the client certificate in ${subject} ${problem}`, { retry: "onChange" });
}

function clientReferences({ clientCertSecret: name }: TrustFields, install: Install): ObjectReference[] {
  return name === undefined ? (install.clientCertificate ?? []) : [{ kind: "Secret", name }];
}

function isPair(cert: string, key: string): boolean {
  try {
    return createSecureContext({ cert, key }) !== undefined;
  } catch {
    return false;
  }
}
