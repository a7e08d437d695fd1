import type { ExactSource } from "../../api/source.ts";
import type { ExactImage } from "../../api/sources/image.ts";
import { parseReference } from "../../registry/reference.ts";
import { pullSecretReferences } from "../sources/image/logins.ts";
import { trustReferences } from "../sources/trust.ts";
import type { Install, ObjectReference } from "../unpacker.ts";

type Transport = Pick<ExactImage, "caConfigMap" | "clientCertSecret" | "plainHTTP" | "insecureSkipTLSVerify">;

/** How a Catalog's bundles are reached, beside what the install adds. It is JSON, and holds no secret. */
export interface BundleAccess {
  /** A folder of `PACKAGE/VERSION` folders, which are read in place of the images. */
  directory?: string;
  /** What holds for the bundles on those hosts alone, or on all if none is named. */
  transports: (Transport & { host?: string })[];
}

/** A source's CA and its lack of TLS hold for the bundles on its own host. */
export function transportsOf({ image, git, http }: ExactSource): BundleAccess["transports"] {
  const url = git?.repository ?? http?.url ?? "";
  const host = image ? parseReference(image.ref).host : URL.canParse(url) && new URL(url).host;
  if (!host) return [];
  const { caConfigMap, clientCertSecret } = image ?? git ?? http ?? {};
  const { plainHTTP, insecureSkipTLSVerify } = image ?? {};
  return [{ host, caConfigMap, clientCertSecret, plainHTTP, insecureSkipTLSVerify }];
}

/** The install, with a Catalog's own pull secrets before its own. */
export function withPullSecrets(install: Install, names: (string | undefined)[]): Install {
  return names.reduceRight((each, name) => ({ ...each, pullSecrets: pullSecretReferences(name, each) }), install);
}

export function bundleReferences({ transports }: BundleAccess, install: Install): ObjectReference[] {
  return [
    ...install.pullSecrets,
    ...[{}, ...transports].flatMap((transport) => trustReferences(transport, install)),
    ...(install.registries ? [install.registries] : []),
  ];
}
