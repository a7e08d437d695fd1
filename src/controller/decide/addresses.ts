import { shortDigest } from "../../api/revisions.ts";
import type { CatalogStatus, Revision } from "../../api/status.ts";

/** Where readers find the service. */
export interface Address {
  url: string;
  /** The host in the refs of images. When omitted, that of `url`. */
  registry?: string;
  caBundle?: string;
}

/** Fills the fields that tell readers where to go. They follow the service when it moves. */
export function withAddresses(
  status: CatalogStatus,
  name: string,
  { url, registry = new URL(url).host, caBundle }: Address,
  imageDigestOf: (revision: Revision) => string | undefined,
): CatalogStatus {
  const base = `${url}/catalogs/${name}`;
  const located = <T extends Revision>(revision: T): T => {
    const digest = imageDigestOf(revision) ?? revision.image?.split("@")[1];
    const image = digest && `${registry}/catalogs/${name}@${digest}`;
    return { ...revision, url: `${base}/revisions/${revision.digest}`, image };
  };
  const { revision, proposed, overtaken, history } = status;
  return {
    ...status,
    caBundle,
    contentURL: revision && `${base}/all.json`,
    resolvedSource: revision?.resolvedSource,
    revision: revision && located(revision),
    proposed: proposed && located(proposed),
    overtaken: overtaken?.map(located),
    history: history?.map(located),
    shortDigest: revision && shortDigest(revision.digest),
  };
}
