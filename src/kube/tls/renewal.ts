import { createPrivateKey, X509Certificate } from "node:crypto";
import { isIP } from "node:net";

const DAY_MS = 24 * 3600_000;
const RENEW_AUTHORITY_MS = 365 * DAY_MS;
const RENEW_CERTIFICATE_MS = 30 * DAY_MS;
/** A new CA is only published at first, so that readers trust it before it signs anything. */
const ANNOUNCE_AUTHORITY_MS = 30 * DAY_MS;

/** The keys of the controller's TLS Secret. The CAs and their keys are in the same order, oldest first. */
export type Certificates = Record<"ca.crt" | "ca.key" | "tls.crt" | "tls.key", string>;

interface Pair {
  cert: string;
  key: string;
  parsed: X509Certificate;
}

export interface RenewalPlan {
  /** The CAs to keep. */
  authorities: Pair[];
  needsAuthority: boolean;
  /** Undefined when only a new CA can sign. */
  signer: Pair | undefined;
  /** Undefined when a new one is needed. */
  certificate: Pair | undefined;
  isDue: boolean;
}

/** What cannot be read counts as missing, so a damaged Secret fixes itself. */
export function planRenewal(current: Partial<Certificates>, names: string[], now: number): RenewalPlan {
  const left = ({ parsed }: Pair): number => Date.parse(parsed.validTo) - now;
  const stored = pairsOf(current["ca.crt"], current["ca.key"]);
  const authorities = stored.filter((authority) => left(authority) > DAY_MS);
  const announced = authorities.filter(({ parsed }) => now - Date.parse(parsed.validFrom) > ANNOUNCE_AUTHORITY_MS);
  const signer = announced.at(-1) ?? authorities[0];
  const certificate = pairsOf(current["tls.crt"], current["tls.key"]).find(
    (pair) =>
      signer &&
      pair.parsed.verify(signer.parsed.publicKey) &&
      left(pair) > RENEW_CERTIFICATE_MS &&
      names.every((name) => covers(pair.parsed, name)),
  );
  const needsAuthority = authorities.every((authority) => left(authority) < RENEW_AUTHORITY_MS);
  const isDue = needsAuthority || !certificate || authorities.length < stored.length;
  return { authorities, needsAuthority, signer, certificate, isDue };
}

export function covers(certificate: X509Certificate, name: string): boolean {
  return (isIP(name) ? certificate.checkIP(name) : certificate.checkHost(name)) !== undefined;
}

function pairsOf(certs: string | undefined, keys: string | undefined): Pair[] {
  const blocks = (pem = ""): string[] => pem.match(/-----BEGIN [^-]+-----[^-]+-----END [^-]+-----\n?/g) ?? [];
  return blocks(certs).flatMap((cert, index) => {
    try {
      const key = blocks(keys)[index] ?? "";
      const parsed = new X509Certificate(cert);
      return parsed.checkPrivateKey(createPrivateKey(key)) ? [{ cert, key, parsed }] : [];
    } catch {
      return [];
    }
  });
}
