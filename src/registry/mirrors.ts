import { parse, TomlError } from "smol-toml";
import * as z from "zod";
import { Failure } from "../api/failure.ts";
import { outdated, parseAs, unread } from "../runtime/parse-as.ts";
import { FieldFault, type KeyPath } from "../runtime/unknown-keys.ts";
import { formatReference, type ImageReference, isDigest, parseReference } from "./reference.ts";

const location = z
  .string()
  .regex(/^(?!.*:\/\/)/, "must not have a scheme")
  .transform((value) => value.replace(/\/+$/, ""));
const mirror = z.strictObject({
  location: location.refine((value) => value !== "", "must not be empty"),
  insecure: z.boolean().default(false),
  "pull-from-mirror": z.enum(["", "all", "digest-only", "tag-only"]).default("all"),
});
const registry = z
  .strictObject({
    prefix: location.default(""),
    location: location.default(""),
    insecure: z.boolean().default(false),
    blocked: z.boolean().default(false),
    "mirror-by-digest-only": z.boolean().default(false),
    mirror: z.array(mirror).default([]),
  })
  .transform((rule) => ({ ...rule, prefix: rule.prefix || rule.location }))
  .refine((rule) => rule.prefix !== "", "needs a prefix or a location");
const registriesConf = z.strictObject({
  registry: z.array(registry).default([]),
  registries: outdated("is the version 1 format; use [[registry]] tables"),
  ...unread("unqualified-search-registries", "credential-helpers", "short-name-mode", "aliases"),
  ...unread("additional-layer-store-auth-helper"),
});

/** One `[[registry]]` table of a registries.conf. */
export type RegistryRule = z.infer<typeof registry>;

/** Somewhere to ask for an image. */
export interface Location {
  reference: ImageReference;
  /** Any certificate will do, and so will plain HTTP. */
  insecure: boolean;
}

export function parseRegistriesConf(text: string, subject: string): RegistryRule[] {
  try {
    return parseAs(registriesConf, parse(text)).registry;
  } catch (error) {
    const invalid = (problem: string): Failure =>
      misconfigured(`${subject} is not a valid registries.conf (${problem}); correct it`);
    if (error instanceof TomlError) throw invalid(`line ${error.line} is not TOML`);
    throw error instanceof FieldFault ? invalid(`line ${lineOf(text, error.path)}: ${error.message}`) : error;
  }
}

/** The parser keeps no positions, so this goes down the lines that set each key or open a table of its name. */
function lineOf(text: string, path: KeyPath): number {
  const keys = text.split("\n").map((line) => /^\s*(?:\[+\s*(?:registry\.)?)?["']?([\w-]+)/.exec(line)?.[1]);
  let [at, key] = [0, ""];
  for (const step of path) {
    if (typeof step === "string") at = Math.max(at, keys.indexOf((key = step), at));
    else for (let item = 0; item < step; item++) at = Math.max(at, keys.indexOf(key, at + 1));
  }
  return at + 1;
}

/** The mirrors of an image in order, and then its own registry unless that is blocked. Of equal prefixes the first wins. */
export function locationsOf(reference: ImageReference, rules: RegistryRule[]): Location[] {
  const ref = formatReference(reference, reference.version);
  const match = ruleFor(reference, rules);
  if (!match) return [{ reference, insecure: false }];

  const { rule, rest } = match;
  // A tag is resolved and then pulled by digest, so a mirror for tags must serve digests too.
  const mirrors = rule.mirror.filter(
    (item) =>
      isDigest(reference.version) || !(rule["mirror-by-digest-only"] || item["pull-from-mirror"] === "digest-only"),
  );
  const locations = [...mirrors, ...(rule.blocked ? [] : [rule])].map((place) => ({
    reference: place.location === "" ? reference : parseReference(place.location + rest),
    insecure: place.insecure,
  }));
  const allowed = locations.filter((place) => !ruleFor(place.reference, rules)?.rule.blocked);
  if (allowed.length > 0) return allowed;
  throw misconfigured(`registries.conf blocks ${rule.prefix} and gives no mirror for ${ref}; add one, or unblock it`);
}

function ruleFor(reference: ImageReference, rules: RegistryRule[]): { rule: RegistryRule; rest: string } | undefined {
  const ref = formatReference(reference, reference.version);
  return rules
    .flatMap((rule) => matchPrefix(rule.prefix, ref).map((rest) => ({ rule, rest })))
    .sort((a, b) => b.rule.prefix.length - a.rule.prefix.length)[0];
}

/** What follows the prefix, if it matches by whole parts. */
function matchPrefix(prefix: string, ref: string): string[] {
  if (prefix.startsWith("*.")) {
    // A wildcard matches whatever the port, which stays part of the rest.
    const end = ref.search(/[:/]/);
    return ref.slice(0, end).endsWith(prefix.slice(1)) ? [ref.slice(end)] : [];
  }
  const rest = ref.slice(prefix.length);
  // After a host alone, a colon starts a port and so another registry.
  const boundary = prefix.includes("/") ? /^($|[/:@])/ : /^\//;
  return ref.startsWith(prefix) && boundary.test(rest) ? [rest] : [];
}

function misconfigured(message: string): Failure {
  return new Failure("InvalidConfiguration", message, { retry: "onChange" });
}
