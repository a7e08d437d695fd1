import { existsSync } from "node:fs";
import { compare } from "../../bundle/compare.ts";
import type { BundleFacts } from "../../bundle/facts.ts";
import { judge } from "../../bundle/inspect/judge.ts";
import { interruptSignal } from "../../runtime/interrupt.ts";
import { printable } from "../../runtime/wording.ts";
import { bundleInFolder } from "../../unpack/bundles/puller.ts";
import type { FormatFlag } from "../flags/catalog.ts";
import type { SourceOptions } from "../flags/source.ts";
import { parseSource } from "../flags/source-argument.ts";
import { print, printJson } from "../output.ts";
import { UsageError } from "../usage-error.ts";
import { pullerFor } from "./inspector.ts";
import { findingLines } from "./text.ts";

export interface DiffBundleFlags extends FormatFlag, SourceOptions {
  failOnHarm?: boolean;
  installMode: string;
}

export async function diffBundles(older: string, newer: string, flags: DiffBundleFlags): Promise<void> {
  const puller = pullerFor(flags, { signal: interruptSignal() });
  async function read(argument: string): Promise<BundleFacts> {
    if (existsSync(argument)) return (await bundleInFolder(argument)).facts();
    const { image } = argument.startsWith(".") ? { image: undefined } : parseSource(argument, flags);
    if (!image) throw new UsageError(`${argument} is neither a folder nor an image in a registry`);
    return (await puller.image(image.ref)).facts();
  }
  const [from, to] = await Promise.all([read(older), read(newer)]);
  if (from.unreadable) throw new Error(`${older} cannot have been installed: ${from.unreadable}`);
  const live = new Map(from.crds.map((crd) => [crd.name, crd]));
  const found = compare({ from, to, live, installMode: flags.installMode });
  const deleted = found.crdsRemoved.filter((name) => !live.get(name)?.isKept).map((name) => ({ name }));
  const judged = judge(found, { name: newer, deleted });
  const harms = judged.harms.map(({ harm, message }) => ({ harm, message }));

  if (flags.format === "json") {
    const { renderError, unsafe, crdsRemoved, immutable, gainedRules, otherRules } = found;
    await printJson({
      renders: renderError === "",
      renderError,
      unsafe,
      crdsRemoved: crdsRemoved.toSorted(),
      immutableChanged: immutable.map(({ object }) => object).sort(),
      gainedRules,
      otherRules,
      changedPaths: judged.changedPaths,
      harms,
      warnings: judged.warnings,
    });
  } else {
    const verdict = harms.map(({ harm, message }) => `${harm}: ${message}`);
    const lines = [
      ...(verdict.length > 0 ? verdict : ["OLM will take this upgrade, and it does no harm."]),
      ...judged.warnings.map((warning) => `warning: ${warning}`),
      ...findingLines({ ...judged, harms }, true),
    ];
    await print(lines.map((line) => `${printable(line)}\n`).join(""));
  }
  if (flags.failOnHarm && harms.length > 0)
    throw new Error(`this upgrade does harm: ${[...new Set(harms.map(({ harm }) => harm))].join(", ")}`);
}
