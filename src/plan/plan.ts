import type { StepFindings } from "../api/bundle.ts";
import { type OlmCatalog, type UnreadableCatalog, unreadableFor } from "./catalog.ts";
import { explain, warningsOf } from "./explain.ts";
import type { Extension } from "./extension.ts";
import { type Resolution, resolve } from "./resolve.ts";

const FAILURES = ["NoBundle", "Ambiguous", "Unsupported", "Refused", "Unsatisfiable", "Stranded"] as const;

/** `NotNeeded` is for a dependency that OLM v0 installs on only one side of a change. */
export type Outcome = "UpToDate" | "Upgrades" | "Installs" | "NotNeeded" | (typeof FAILURES)[number];

export interface Step {
  bundle: string;
  version: string;
  catalog: string;
  /** Absent where the bundles were not looked into. */
  findings?: StepFindings;
}

export interface ExtensionPlan {
  name: string;
  package: string;
  installed?: { bundle: string; version: string };
  /** Every hop until it settles or fails. Under `Refused`, the last is the one that OLM cannot finish. */
  steps: Step[];
  outcome: Outcome;
  message: string;
  /** The catalog of the bundle on which it settles. */
  catalog?: string;
  warnings: string[];
  /** What OLM says of it now, if it is failing. */
  error?: string;
  /** Whether OLM v0 waits for someone to approve each InstallPlan. */
  isManual?: true;
  /** Whether OLM is at work on it now. */
  isRollingOut?: true;
  /** It uses a catalog that could not be read, or its own state is in doubt. The message says which. */
  incomplete?: true;
}

/** What OLM v0 does in a namespace. */
export interface NamespacePlan {
  namespace: string;
  outcome: "UpToDate" | "Changes" | "Unsatisfiable" | "Endless" | "Unknown";
  /** Each is one InstallPlan. */
  rounds: { package: string; bundle: string; catalog: string; channel: string; replaces: string }[][];
  message: string;
  /** Set where OLM picks at random between this and other courses. */
  contested?: true;
}

export interface Plan {
  /** Set when it has been decided not to look inside bundles. */
  catalogOnly?: true;
  extensions: ExtensionPlan[];
  /** With Subscriptions, which are also among the extensions. */
  namespaces?: NamespacePlan[];
  incomplete?: true;
  unreadable?: UnreadableCatalog[];
}

/** What OLM will do with each extension. */
export function plan(extensions: readonly Extension[], catalogs: readonly OlmCatalog[]): Plan {
  const unreadable = catalogs.flatMap(({ name, unreadable: reason }) => (reason ? { catalog: name, reason } : []));
  return {
    extensions: extensions.map((extension) => planOf(extension, catalogs, resolve(extension, catalogs))),
    ...(unreadable.length > 0 && { incomplete: true, unreadable }),
  };
}

export function planOf(extension: Extension, catalogs: readonly OlmCatalog[], resolution: Resolution): ExtensionPlan {
  const { installed, error, isRollingOut } = extension;
  const { steps, end } = resolution;
  const unread = unreadableFor([extension], catalogs).map(({ catalog }) => catalog);
  const proviso = [
    unread.length > 0 ? `not known without ${unread.join(", ")}; by the other catalogs alone: ` : "",
    extension.doubt ? `not known, because ${extension.doubt}; by its status alone: ` : "",
  ].join("");
  return {
    name: extension.name,
    package: extension.package,
    ...(installed && { installed: { bundle: installed.name, version: installed.version } }),
    steps: steps.map(({ bundle, catalog }) => ({
      bundle: bundle.name,
      version: bundle.version ?? "",
      catalog: catalog.name,
    })),
    outcome: outcomeOf(extension, resolution),
    message: proviso + explain(extension, catalogs, resolution),
    ...(end.kind === "settled" && { catalog: end.pick.catalog.name }),
    warnings: warningsOf(extension, resolution),
    ...(error && { error }),
    ...(isRollingOut && { isRollingOut }),
    ...(proviso && { incomplete: true }),
  };
}

export function isFailure(outcome: Outcome): boolean {
  return FAILURES.some((failure) => failure === outcome);
}

function outcomeOf({ installed }: Extension, { steps, end }: Resolution): Outcome {
  switch (end.kind) {
    case "settled":
    case "noCatalog":
      return steps.length === 0 ? "UpToDate" : installed ? "Upgrades" : "Installs";
    case "tie":
      return "Ambiguous";
    case "dependency":
    case "apiServices":
    case "installMode":
      return "Unsupported";
    default:
      return "NoBundle";
  }
}
