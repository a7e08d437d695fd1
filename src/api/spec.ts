import * as z from "zod";
import { digest, duration, matches, objectName, withRules } from "./fields.ts";
import { impactSummary } from "./impact-summary.ts";
import { source } from "./source.ts";

export const MAX_HISTORY = 20;

const packageNames = z.array(z.string().min(1).max(100)).max(256).optional();

const name = z.string().min(1).max(100);

const version = withRules(
  z.string({ error: 'must be in quotes, as in "2.10", since YAML would read that as 2.1' }).max(64),
  matches(
    "^v?[0-9]+([.][0-9]+([.][0-9]+([-+][-+.0-9A-Za-z]+)?)?)?$",
    'must be a version in quotes, such as "2.4" or "2.4.1"',
  ),
);

const bounds = {
  minVersion: version.optional().describe("The lowest version to keep. When omitted, there is no lower bound."),
  maxVersion: version
    .optional()
    .describe('The highest version to keep; "2.4" holds every 2.4.z. When omitted, there is no upper bound.'),
};

export type Bounds = { minVersion?: string; maxVersion?: string };

export function isBounded({ minVersion, maxVersion }: Bounds): boolean {
  return minVersion !== undefined || maxVersion !== undefined;
}

function listByName<Item extends z.ZodType<{ name: string }>>(item: Item, max: number): z.ZodArray<Item> {
  return z
    .array(item)
    .max(max)
    .refine((items) => new Set(items.map((each) => each.name)).size === items.length, "must not have a name twice")
    .meta({ "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"] });
}

export const selectedPackage = withRules(
  z.strictObject({
    name: name.describe("The package's name."),
    channels: listByName(z.strictObject({ name: name.describe("The channel's name."), ...bounds }), 16)
      .optional()
      .describe("The channels to keep. When omitted or empty, all are kept."),
    ...bounds,
    defaultChannel: name
      .optional()
      .describe("The default channel. Needed when the catalog's own is cut and several are left."),
  }),
  {
    message: "bounds may stand on a package or on its channels, not on both",
    cel: "!(has(self.minVersion) || has(self.maxVersion)) || !has(self.channels) || self.channels.all(c, !has(c.minVersion) && !has(c.maxVersion))",
    holds: (value) => !isBounded(value) || !value.channels?.some(isBounded),
  },
);

export const packageFilter = z.strictObject({
  include: packageNames.describe("Names or globs of the packages to keep. When omitted or empty, all are kept."),
  exclude: packageNames.describe("Names or globs of the packages to drop, even when include names them."),
  headsOnly: z.boolean().optional().describe("Keep only each channel's head, in the packages that have no bounds."),
  select: listByName(selectedPackage, 256)
    .optional()
    .describe("Narrows packages to some channels and versions. It neither includes nor excludes a package."),
});

export const readAccess = z.enum(["Open", "RBAC"]);

const window = z.strictObject({
  schedule: withRules(
    z.string().max(200),
    matches(String.raw`^\s*(\S+\s+){4}\S+\s*$`, 'must have the five fields of cron, as in "0 2 * * 6"'),
  ).describe('When it opens, as for a CronJob: "0 2 * * 6" is Saturdays at 02:00.'),
  duration: duration.describe("How long it stays open, such as 4h."),
  timeZone: z.string().max(64).optional().describe("The schedule's, such as Europe/Berlin. When omitted, UTC."),
});

const decision = z.strictObject({
  digest: digest.describe("The approved or pinned revision. The record holds for no other."),
  action: z.enum(["Approve", "Pin", "Promote"]).describe("What was decided."),
  user: z
    .string()
    .max(1000)
    .optional()
    .describe("Who decided. The approvers component makes sure that it is the caller."),
  at: z.string().meta({ format: "date-time" }).optional().describe("When."),
  reason: z.string().max(1000).optional().describe("Why, in their words."),
  skipWindows: z.boolean().optional().describe("Publish the approved revision though no window is open."),
  promotedFrom: z.string().max(1000).optional().describe("The context that had verified it."),
  accepted: impactSummary.optional().describe("The impact that they were shown."),
});

const publish = z.strictObject({
  policy: z
    .enum(["Automatic", "Guarded", "Manual"])
    .optional()
    .describe(
      "Automatic publishes each new revision. Guarded holds one that removes a package or a channel, strands a version or harms an installed extension. Manual holds all, the first included. When omitted, Guarded with spec.olm, and otherwise Automatic.",
    ),
  scope: z
    .enum(["Catalog", "Installed"])
    .optional()
    .describe(
      "With Installed, and spec.olm or spec.catalogSource, Guarded holds only what harms an installed extension, and Manual only what affects one. When omitted, Installed if the policy is omitted too, and otherwise Catalog.",
    ),
  approvedDigest: digest
    .optional()
    .describe("The held revision that may be published. It covers no other, and is spent once that one is replaced."),
  approvalRound: z
    .int32()
    .min(1)
    .optional()
    .describe(
      "To approve a digest anew whose approval is spent, raise this above status.approval.round. When omitted, 1.",
    ),
  pinnedDigest: digest.optional().describe("Serve this kept revision, whatever the source says. Polling goes on."),
  decision: decision.optional().describe("The record of the last approval or pin, which the CLI and the page write."),
  minimumAge: duration
    .optional()
    .describe(
      "How long a revision must have been stored here before a policy publishes it, such as 72h. When omitted, no time.",
    ),
  windows: z
    .array(window)
    .max(16)
    .optional()
    .describe(
      "When updates may go out, approved ones too. A first revision and a pin do not wait. When omitted or empty, always.",
    ),
  inspectBundles: z
    .boolean()
    .optional()
    .describe(
      "Whether an update's impact includes a look inside the bundles that it would install, which are pulled for that. When omitted, true.",
    ),
  bundlePullSecret: objectName
    .optional()
    .describe(
      "A pull secret for those bundles, in the controller's namespace. It is tried before an image source's pullSecret and the install's.",
    ),
  historyLimit: z
    .int()
    .min(0)
    .max(MAX_HISTORY)
    .default(3)
    .describe("How many earlier revisions to keep beside the served one."),
});

export const DEFAULT_PUBLISH = publish.parse({});

const olm = z.strictObject({
  priority: z.int32().default(0).describe("Breaks ties between catalogs that offer the same package; higher wins."),
});

const catalogSource = z.strictObject({
  name: objectName.optional().describe("What Subscriptions name as their source. When omitted, the Catalog's name."),
  namespace: objectName
    .optional()
    .describe("The one namespace that sees it. When omitted, OLM's global namespace, whose sources all see."),
  priority: z.int32().default(0).describe("Orders the catalogs that offer a dependency; higher wins."),
  displayName: z.string().max(256).optional().describe("What consoles call it."),
});

const fields = z.strictObject({
  source: source.describe("Where the catalog comes from. Set exactly the member that type names."),
  variablesFrom: z
    .strictObject({
      configMap: objectName.describe("A ConfigMap in the controller's namespace; each key is a variable."),
    })
    .optional()
    .describe(
      "Values for {name} in the source's ref, repository, directory and url. When omitted, only {kube_major_version} and {kube_minor_version} are known.",
    ),
  packages: packageFilter.optional().describe("Which packages to keep. The filter comes before the checks."),
  validation: z
    .enum(["Strict", "Lenient"])
    .default("Strict")
    .describe("Strict never publishes a revision with findings. Lenient publishes it and reports them."),
  publish: publish.prefault({}).describe("When a new revision becomes the served one."),
  readAccess: readAccess
    .optional()
    .describe(
      "Open lets anyone who reaches the Service read. RBAC needs a token that may get catalogs/content. When omitted, the install's --default-read-access or, without that, RBAC for what was fetched with credentials and has neither olm nor catalogSource, and otherwise Open.",
    ),
  olm: olm
    .optional()
    .describe(
      "When present, the Catalog is offered to OLM v1 as a ClusterCatalog of the same name. It needs the olm-mirror or olm-v1 overlay, and Open reads.",
    ),
  catalogSource: catalogSource
    .optional()
    .describe(
      "When present, the Catalog is offered to OLM v0 as a CatalogSource. It needs the olm-v0 overlay, and Open reads.",
    ),
  suspend: z.boolean().optional().describe("Stop resolving and polling the source. What is served stays served."),
});

export const catalogSpec = withRules(
  fields,
  {
    message: "olm cannot be used with readAccess RBAC, because OLM sends no token; remove one of the two",
    cel: "!has(self.olm) || !has(self.readAccess) || self.readAccess != 'RBAC'",
    holds: (spec) => spec.olm === undefined || spec.readAccess !== "RBAC",
  },
  {
    message: "catalogSource cannot be used with readAccess RBAC, because OLM sends no token; remove one of the two",
    cel: "!has(self.catalogSource) || !has(self.readAccess) || self.readAccess != 'RBAC'",
    holds: (spec) => spec.catalogSource === undefined || spec.readAccess !== "RBAC",
  },
);

export type CatalogSpec = z.infer<typeof catalogSpec>;
export type PackageFilter = z.infer<typeof packageFilter>;
export type ReadAccess = z.infer<typeof readAccess>;

export type CatalogSourceSpec = z.infer<typeof catalogSource>;

type Publish = CatalogSpec["publish"];

/** Whether it asks to be offered to either OLM. */
export function isForOlm({ olm, catalogSource }: Pick<CatalogSpec, "olm" | "catalogSource">): boolean {
  return olm !== undefined || catalogSource !== undefined;
}

/** The policy in force. What reaches OLM is guarded unless its spec says otherwise. */
export function policyOf(spec: CatalogSpec): Required<Pick<Publish, "policy" | "scope">> {
  const { publish } = spec;
  const isDefault = publish.policy === undefined && isForOlm(spec);
  return {
    policy: publish.policy ?? (isDefault ? "Guarded" : "Automatic"),
    scope: publish.scope ?? (isDefault ? "Installed" : "Catalog"),
  };
}
