import { parse, TomlError } from "smol-toml";
import * as z from "zod";
import { Failure } from "../api/failure.ts";
import { describeIssues } from "../api/fields.ts";
import { formatReference, type ImageReference, isDigest, parseReference } from "./reference.ts";

const location = z
  .string()
  .regex(/^(?!.*:\/\/)/, "must not have a scheme")
  .transform((value) => value.replace(/\/+$/, ""));
const mirror = z.object({
  location: location.refine((value) => value !== "", "must not be empty"),
  insecure: z.boolean().default(false),
  "pull-from-mirror": z.enum(["", "all", "digest-only", "tag-only"]).default("all"),
});
const registry = z
  .object({
    prefix: location.default(""),
    location: location.default(""),
    insecure: z.boolean().default(false),
    blocked: z.boolean().default(false),
    "mirror-by-digest-only": z.boolean().default(false),
    mirror: z.array(mirror).default([]),
  })
  .transform((rule) => ({ ...rule, prefix: rule.prefix || rule.location }))
  .refine((rule) => rule.prefix !== "", "needs a prefix or a location");
const registriesConf = z.object({
  registry: z.array(registry).default([]),
  registries: z.never("is the version 1 format; use [[registry]] tables").optional(),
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
  let problem: string;
  try {
    const result = registriesConf.safeParse(parse(text));
    if (result.success) return result.data.registry;
    problem = describeIssues(result.error);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    problem = `line ${error.line} is not TOML`;
  }
  throw misconfigured(`${subject} is not a valid registries.conf (${problem}); correct it`);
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
