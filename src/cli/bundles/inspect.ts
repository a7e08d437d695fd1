// The look inside bundles for a command. What it takes is loaded only when there is something to look into.
import { inspectImpact, inspectPlan } from "../../bundle/inspect/inspect.ts";
import type { Inspector } from "../../bundle/inspect/ports.ts";
import type { OlmCatalog } from "../../plan/catalog.ts";
import type { Extension } from "../../plan/extension.ts";
import type { Impact } from "../../plan/impact.ts";
import type { Plan } from "../../plan/plan.ts";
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

  async plan(plan: Plan, extensions: readonly Extension[], catalogs: readonly OlmCatalog[]): Promise<Plan> {
    const inspector = await (this.#inspector ??= this.#load());
    return inspector ? inspectPlan(plan, extensions, catalogs, inspector) : { ...plan, catalogOnly: true };
  }
}
