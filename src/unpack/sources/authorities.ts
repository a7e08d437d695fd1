import { X509Certificate } from "node:crypto";
import { Failure } from "../../api/failure.ts";
import { type Context, describeReference, type Install, type ObjectReference } from "../unpacker.ts";

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g;

/** The objects that hold a source's CAs: its own ConfigMap, and the install's. */
export function authorityReferences(caConfigMap: string | undefined, install: Install): ObjectReference[] {
  const own: ObjectReference[] = caConfigMap === undefined ? [] : [{ kind: "ConfigMap", name: caConfigMap }];
  return [...own, ...install.authorities];
}

/** One PEM string for each certificate in those objects. */
export async function readAuthorities(
  caConfigMap: string | undefined,
  context: Pick<Context, "install" | "read">,
): Promise<string[]> {
  const certificates: string[] = [];
  for (const reference of authorityReferences(caConfigMap, context.install)) {
    const data = await context.read(reference);
    if (!data) throw unusable(reference, "does not exist; create it with the CA's PEM certificate");
    const found = [...data.values()].flatMap((value) => value.toString().match(CERTIFICATE) ?? []);
    if (found.length === 0) throw unusable(reference, "holds no PEM certificate; put the CA's certificate in it");
    // OpenSSL would pass over a damaged one in silence.
    if (!found.every(isCertificate)) throw unusable(reference, "holds a damaged PEM certificate; replace it");
    certificates.push(...found.map((pem) => `${pem}\n`));
  }
  return certificates;
}

function isCertificate(pem: string): boolean {
  try {
    return new X509Certificate(pem).raw.length > 0;
  } catch {
    return false;
  }
}

function unusable(reference: ObjectReference, problem: string): Failure {
  return new Failure("UntrustedCertificate", `the CA ${describeReference(reference)} ${problem}`, {
    retry: "onChange",
  });
}
