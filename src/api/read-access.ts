import type { Catalog } from "./catalog.ts";
import type { ExactSource } from "./source.ts";
import { isForOlm, type ReadAccess } from "./spec.ts";
import { keptRevisions } from "./status.ts";

/** The service account, in the controller's namespace, whose token the shipped roles may get to read any catalog. */
export const CONTENT_ACCOUNT = "catalog-unpacker-content";

/** The names under which a URL's query carries a signature or a token. */
const SECRET_PARAMETER = /[?&][^=&]*(sig|token|key|credential|auth)[^=&]*=/i;

export interface ReadDefaults {
  /** The install's `--default-read-access`. */
  access?: ReadAccess;
  /** Whether the install has registry logins of its own. */
  hasLogins?: boolean;
}

/** Whether a reader needs a token. By default, what took credentials to fetch takes them to read, unless OLM must. */
export function isProtected({ spec, status }: Catalog, { access, hasLogins = false }: ReadDefaults): boolean {
  const chosen = spec.readAccess ?? access;
  if (chosen) return chosen === "RBAC";
  return (
    !isForOlm(spec) && keptRevisions(status).some(({ resolvedSource }) => tookCredentials(resolvedSource, hasLogins))
  );
}

function tookCredentials({ image, git, http }: ExactSource, hasLogins: boolean): boolean {
  if ((image ?? git ?? http)?.clientCertSecret) return true;
  // Version 0.2 did not note whether it had a login for an image.
  if (image) return image.withLogin ?? (image.pullSecret !== undefined || hasLogins);
  return (git ?? http)?.authSecret !== undefined || SECRET_PARAMETER.test(http?.url ?? "");
}
