import "reflect-metadata";
import { KeyObject, webcrypto } from "node:crypto";
import { isIP } from "node:net";
import * as x509 from "@peculiar/x509";

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };

/** A new CA, and a server's certificate from it for these names or addresses: `{ca, cert, key}` in PEM. */
export async function createCertificate(hosts, ageMs = 3_600_000) {
  const newKeys = () => webcrypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);
  const [caKeys, keys] = [await newKeys(), await newKeys()];
  const common = { signingAlgorithm: ALGORITHM, notBefore: new Date(Date.now() - ageMs) };
  const ca = await x509.X509CertificateGenerator.createSelfSigned({
    ...common,
    name: `CN=Test CA ${webcrypto.randomUUID()}`,
    keys: caKeys,
    extensions: [new x509.BasicConstraintsExtension(true, undefined, true)],
  });
  const names = hosts.map((value) => ({ type: isIP(value) ? "ip" : "dns", value }));
  const cert = await x509.X509CertificateGenerator.create({
    ...common,
    subject: "CN=Test server",
    issuer: ca.subject,
    publicKey: keys.publicKey,
    signingKey: caKeys.privateKey,
    extensions: [new x509.SubjectAlternativeNameExtension(names)],
  });
  const key = KeyObject.from(keys.privateKey).export({ type: "pkcs8", format: "pem" });
  return { ca: `${ca.toString("pem")}\n`, cert: `${cert.toString("pem")}\n`, key };
}
