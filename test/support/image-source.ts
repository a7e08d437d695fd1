// Runs the image unpacker by itself, without the pipeline that follows it.
import { buffer } from "node:stream/consumers";
import pino from "pino";
import { DEFAULT_LIMITS } from "../../src/fbc/limits.ts";
import { imageUnpacker } from "../../src/unpack/sources/image/unpacker.ts";

/** `objects` maps the name of a Secret, ConfigMap or File to its values by key. It may be changed later. */
export function contextOf({ objects = {}, install, env, hints = [], signal = new AbortController().signal } = {}) {
  return {
    install: { pullSecrets: [], credentialHelpers: {}, authorities: [], limits: DEFAULT_LIMITS, ...install },
    env: { ...env },
    read: async ({ name }) =>
      objects[name] && new Map(Object.entries(objects[name]).map(([key, value]) => [key, Buffer.from(value)])),
    log: pino({ level: "silent" }),
    signal,
    hints: new Set(hints),
  };
}

/** A pull secret's values. */
export const secretOf = (auths, rest) => ({ ".dockerconfigjson": JSON.stringify({ auths, ...rest }) });

/** What entries leave behind, as the Entry type defines it: a file's text, or `-> target` for a symbolic link. */
export async function treeOf(entries) {
  const tree = new Map();
  for await (const entry of entries) {
    const linked = tree.get(entry.target);
    for (const path of tree.keys()) {
      const isCovered = entry.path === "" || path === entry.path || path.startsWith(`${entry.path}/`);
      if (isCovered && !entry.spare?.has(path)) tree.delete(path);
    }
    if (entry.kind === "file") tree.set(entry.path, (await buffer(entry.content)).toString());
    if (entry.kind === "symlink") tree.set(entry.path, `-> ${entry.target}`);
    if (entry.kind === "hardlink") tree.set(entry.path, linked);
  }
  return Object.fromEntries(tree);
}

/** Resolves as the controller does, then unpacks with nothing remembered, as a Job does. */
export async function pull(spec, context = contextOf()) {
  const exact = await imageUnpacker().resolve(spec, undefined, context);
  return treeOf(imageUnpacker().entries(exact, context));
}

/** The reason, message and retry of the Failure that a promise must end in. */
export async function failureOf(promise) {
  const error = await promise.then(
    () => new Error("Expected a failure, and there was none"),
    (thrown) => thrown,
  );
  if (error.name !== "Failure") throw error;
  return { reason: error.reason, message: error.message, retry: error.retry, notBefore: error.notBefore };
}
