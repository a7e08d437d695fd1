import * as z from "zod";
import type { Extension } from "../plan/extension.ts";

const knownBundle = z.object({
  name: z.string(),
  version: z.string(),
  release: z.string().optional(),
  image: z.string().optional(),
  apis: z.array(z.string()).optional(),
  catalog: z.string().optional(),
});

/** By the extension's name, what was seen of its bundles. It outlasts revisions, Catalogs and restarts. */
export const memory = z.record(
  z.string(),
  z.object({
    uid: z.string().optional(),
    package: z.string(),
    installed: knownBundle.optional(),
    next: knownBundle.optional(),
  }),
);

export type Memory = z.infer<typeof memory>;

export function withMemory(extension: Extension, remembered: Memory): Extension {
  const entry = Object.hasOwn(remembered, extension.name) ? remembered[extension.name] : undefined;
  if (!entry || entry.uid !== extension.uid || entry.package !== extension.package) return extension;
  const { installed, next } = entry;
  const isMissing = installed && !extension.installed;
  const doubt =
    extension.doubt ?? (isMissing ? "its status names no installed bundle, though it did before" : undefined);
  return { ...extension, remembered: { installed, next }, doubt };
}
