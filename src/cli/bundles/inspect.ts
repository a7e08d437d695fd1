// The look inside bundles for a command. What it takes is loaded only when there is something to look into.
import { inspectImpact, inspectPlan, routesOf } from "../../bundle/inspect/inspect.ts";
import type { Inspector } from "../../bundle/inspect/ports.ts";
import type { OlmCatalog } from "../../plan/catalog.ts";
import type { Extension } from "../../plan/extension.ts";
import type { Impact } from "../../plan/impact.ts";
import { type Plan, plan } from "../../plan/plan.ts";
import { type V0Plan, withSubscriptions } from "../../plan/v0/plan.ts";
import type { InspectFlags, Setting } from "./inspector.ts";

/** One for each command, so that its plan and its impact pull a bundle once. */
export class Inspection {
  readonly #load: () => Promise<Inspector | undefined>;
  #inspector: Promise<Inspector | undefined> | undefined;

  constructor(flags: InspectFlags, setting: Setting) {
    this.#load = async () => (await import("./inspector.ts")).inspectorFor(flags, setting);
  }

  async impact<T extends Impact>(impact: T): Promise<T> {
    return inspectImpact(impact, await (this.#inspector ??= this.#load()));
  }

  /** Of both OLMs together. */
  async plan(extensions: readonly Extension[], catalogs: readonly OlmCatalog[], v0: V0Plan): Promise<Plan> {
    const inspector = await (this.#inspector ??= this.#load());
    const both = withSubscriptions(plan(extensions, catalogs), v0);
    if (!inspector) return { ...both, catalogOnly: true };
    return inspectPlan(both, [...routesOf(extensions, catalogs), ...v0.routes], inspector);
  }
}
