import * as z from "zod";
import { parseAs } from "../runtime/parse-as.ts";
import { oneLine } from "../runtime/printable.ts";
import { quote } from "../runtime/wording.ts";
import { type LabelSelector, labelSelector } from "./selector.ts";

/** What OLM's resolver reads of a ClusterExtension. */
export interface Extension {
  name: string;
  uid?: string;
  package: string;
  version?: string;
  channels: string[];
  selector: LabelSelector;
  selfCertified: boolean;
  /** The install mode that its configuration asks for. */
  installMode: "AllNamespaces" | "OwnNamespace" | "SingleNamespace";
  /** The service account that OLM installs it with, up to operator-controller 1.10. */
  account?: { namespace: string; name: string };
  /** Whether the CRD preflight is turned off for it. */
  skipsPreflight?: true;
  /** Whether Boxcutter applies it, and not Helm. */
  isBoxcutter?: true;
  installed?: Installed;
  /** Whether OLM is at work on a bundle that it picked earlier, and will go on with it whatever the catalogs say. */
  isRollingOut?: true;
  /** OLM's own words for why it does not get on. */
  error?: string;
  /** Why its status does not show what is installed. */
  doubt?: string;
  remembered?: Remembered;
}

/** What catalogs said of an extension's bundles when they had them. */
export interface Remembered {
  installed?: KnownBundle;
  /** The step that OLM was to take next. */
  next?: KnownBundle;
}

export interface KnownBundle extends Installed {
  /** Each `GROUP/VERSION/KIND` that it provides. Absent when no catalog has described it. */
  apis?: string[];
  catalog?: string;
}

export interface Installed {
  name: string;
  version: string;
  /** Only an OLM with the feature gate `BundleReleaseSupport` reports it. */
  release?: string;
  image?: string;
}

/** The reasons of `Progressing` that tell of an error. */
const FAILING = new Set(["Retrying", "Blocked", "InvalidConfiguration", "ProgressDeadlineExceeded"]);

const text = z.string();

const named = z.object({ metadata: z.object({ name: text.min(1), uid: text.nullish() }) });

const condition = z.object({ type: text, status: z.unknown(), reason: text.nullish(), message: text.nullish() });

const enforcement = z.object({ enforcement: z.enum(["Strict", "None"]).nullish() });

const clusterExtension = named.extend({
  spec: z.object({
    namespace: text.nullish(),
    serviceAccount: z.object({ name: text.nullish() }).nullish(),
    install: z.object({ preflight: z.object({ crdUpgradeSafety: enforcement.nullish() }).nullish() }).nullish(),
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
      conditions: z.array(condition).nullish(),
      activeRevisions: z.array(z.unknown()).nullish(),
      install: z.object({ bundle: z.object({ name: text, version: text, release: text.optional() }) }).nullish(),
    })
    .nullish(),
});

/** Reads a ClusterExtension object. The error names the field that is wrong. */
export function readExtension(object: unknown): Extension {
  const name = named.safeParse(object).data?.metadata.name;
  const data = parseAs(clusterExtension, object, name ? `ClusterExtension ${quote(name)}` : "a ClusterExtension");
  const { catalog } = data.spec.source;
  const { namespace, serviceAccount, install } = data.spec;
  const watched = data.spec.config?.inline?.watchNamespace;
  return {
    name: data.metadata.name,
    uid: data.metadata.uid ?? undefined,
    package: catalog.packageName,
    version: catalog.version || undefined,
    channels: catalog.channels ?? [],
    selector: catalog.selector ?? {},
    selfCertified: catalog.upgradeConstraintPolicy === "SelfCertified",
    installMode: !watched ? "AllNamespaces" : watched === data.spec.namespace ? "OwnNamespace" : "SingleNamespace",
    ...(namespace && serviceAccount?.name && { account: { namespace, name: serviceAccount.name } }),
    ...(install?.preflight?.crdUpgradeSafety?.enforcement === "None" && { skipsPreflight: true }),
    ...(data.status?.activeRevisions && { isBoxcutter: true }),
    ...stateOf(data.status),
  };
}

function stateOf(
  status: z.infer<typeof clusterExtension>["status"],
): Pick<Extension, "installed" | "isRollingOut" | "error" | "doubt"> {
  const [installed, progressing] = ["Installed", "Progressing"].map((name) =>
    status?.conditions?.find(({ type }) => type === name),
  );
  const bundle = status?.install?.bundle;
  const image = /^Installed bundle (\S+) successfully$/.exec(installed?.message ?? "")?.[1];
  const isRollingOut =
    ["RollingOut", "ProgressDeadlineExceeded"].includes(progressing?.reason ?? "") ||
    (status?.activeRevisions?.length ?? 0) > 1;
  // OLM drops status.install on any error in reading its releases.
  const isInDoubt = installed?.status === "Unknown" || (installed?.status === "True" && !bundle);
  return {
    installed: bundle && { ...bundle, ...(image && { image }) },
    ...(isRollingOut && { isRollingOut }),
    ...(FAILING.has(progressing?.reason ?? "") && { error: oneLine(progressing?.message || `${progressing?.reason}`) }),
    ...(isInDoubt && { doubt: "OLM cannot tell what it has installed; see the condition Installed" }),
  };
}

/** The packages whose graphs a plan needs. */
export function packagesOf(extensions: readonly Extension[]): Set<string> {
  return new Set(extensions.map((extension) => extension.package));
}
