import "reflect-metadata";
import { createPrivateKey, KeyObject, webcrypto, X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import * as x509 from "@peculiar/x509";
import { type Certificates, planRenewal } from "./renewal.ts";

const DAY_MS = 24 * 3600_000;
const AUTHORITY_DAYS = 5 * 365;
const CERTIFICATE_DAYS = 90;
/** Allows for readers whose clocks are behind. */
const BACKDATE_MS = 3600_000;
const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };

interface Issued {
  cert: string;
  key: string;
}

/** Makes what `planRenewal` finds missing or due. */
export async function renewCertificates(
  current: Partial<Certificates>,
  names: string[],
  now: number,
): Promise<Certificates> {
  const plan = planRenewal(current, names, now);
  const authorities = plan.needsAuthority ? [...plan.authorities, await makeAuthority(now)] : plan.authorities;
  const signer = plan.signer ?? authorities.at(-1);
  if (!signer) throw new Error("there is no authority to sign with");
  const { cert, key } = plan.certificate ?? (await makeCertificate(signer, names, now));
  return {
    "ca.crt": authorities.map((authority) => authority.cert).join(""),
    "ca.key": authorities.map((authority) => authority.key).join(""),
    "tls.crt": cert,
    "tls.key": key,
  };
}

async function makeAuthority(now: number): Promise<Issued> {
  const keys = await webcrypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);
  const cert = await x509.X509CertificateGenerator.createSelfSigned({
    ...validity(now, AUTHORITY_DAYS),
    name: `CN=catalog-unpacker-ca-${now}`,
    keys,
    signingAlgorithm: ALGORITHM,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  return issued(cert, keys.privateKey);
}

async function makeCertificate(signer: Issued, names: string[], now: number): Promise<Issued> {
  const keys = await webcrypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);
  const authority = new x509.X509Certificate(new X509Certificate(signer.cert).raw);
  const signingKey = createPrivateKey(signer.key).export({ type: "pkcs8", format: "der" });
  const cert = await x509.X509CertificateGenerator.create({
    ...validity(now, CERTIFICATE_DAYS),
    subject: "CN=catalog-unpacker",
    issuer: authority.subject,
    publicKey: keys.publicKey,
    signingKey: await webcrypto.subtle.importKey("pkcs8", signingKey, ALGORITHM, false, ["sign"]),
    signingAlgorithm: ALGORITHM,
    extensions: [
      new x509.BasicConstraintsExtension(false, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
      new x509.SubjectAlternativeNameExtension(names.map((value) => ({ type: isIP(value) ? "ip" : "dns", value }))),
      await x509.AuthorityKeyIdentifierExtension.create(authority.publicKey),
    ],
  });
  return issued(cert, keys.privateKey);
}

function validity(now: number, days: number): { notBefore: Date; notAfter: Date } {
  return { notBefore: new Date(now - BACKDATE_MS), notAfter: new Date(now + days * DAY_MS) };
}

function issued(cert: x509.X509Certificate, key: webcrypto.CryptoKey): Issued {
  return {
    cert: `${cert.toString("pem")}\n`,
    key: KeyObject.from(key).export({ type: "pkcs8", format: "pem" }).toString(),
  };
}
