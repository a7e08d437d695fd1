import * as z from "zod";
import { quote } from "../fbc/wording.ts";
import { type LabelSelector, labelSelector } from "./selector.ts";

/** What OLM's resolver reads of a ClusterExtension. */
export interface Extension {
  name: string;
  package: string;
  version?: string;
  channels: string[];
  selector: LabelSelector;
  selfCertified: boolean;
  /** The install mode that its configuration asks for. */
  installMode: "AllNamespaces" | "OwnNamespace" | "SingleNamespace";
  installed?: Installed;
}

export interface Installed {
  name: string;
  version: string;
  /** Only an OLM with the feature gate `BundleReleaseSupport` reports it. */
  release?: string;
}

const text = z.string({
  error: ({ input }) => (input === undefined ? "is missing" : "must be text; put it in quotes"),
});

const named = z.object({ metadata: z.object({ name: text.min(1) }) });

const clusterExtension = named.extend({
  spec: z.object({
    namespace: text.nullish(),
    config: z.object({ inline: z.object({ watchNamespace: z.unknown().optional() }).nullish() }).nullish(),
    source: z.object({
      catalog: z.object({
        packageName: text.min(1),
        version: text.nullish(),
        channels: z.array(text).nullish(),
        selector: labelSelector.nullish(),
        upgradeConstraintPolicy: z.enum(["CatalogProvided", "SelfCertified"]).nullish(),
      }),
    }),
  }),
  status: z
    .object({
      install: z.object({ bundle: z.object({ name: text, version: text, release: text.optional() }) }).nullish(),
    })
    .nullish(),
});

/** Reads a ClusterExtension object. The error names the field that is wrong. */
export function readExtension(object: unknown): Extension {
  const { data, error } = clusterExtension.safeParse(object);
  if (!data) {
    const name = named.safeParse(object).data?.metadata.name;
    const faults = error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`);
    throw new Error(`${name ? `ClusterExtension ${quote(name)}` : "a ClusterExtension"}: ${faults.join("; ")}`);
  }
  const { catalog } = data.spec.source;
  const watched = data.spec.config?.inline?.watchNamespace;
  return {
    name: data.metadata.name,
    package: catalog.packageName,
    version: catalog.version || undefined,
    channels: catalog.channels ?? [],
    selector: catalog.selector ?? {},
    selfCertified: catalog.upgradeConstraintPolicy === "SelfCertified",
    installMode: !watched ? "AllNamespaces" : watched === data.spec.namespace ? "OwnNamespace" : "SingleNamespace",
    installed: data.status?.install?.bundle,
  };
}

/** The packages whose graphs a plan needs. */
export function packagesOf(extensions: readonly Extension[]): Set<string> {
  return new Set(extensions.map((extension) => extension.package));
}
