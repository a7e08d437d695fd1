import * as z from "zod";

/** A rule in both of its forms: CEL for the API server, and a function for manifests that no API server has seen. */
export interface Rule<T> {
  message: string;
  cel: string;
  holds: (value: T) => boolean;
}

export function withRules<Schema extends z.ZodType>(schema: Schema, ...rules: Rule<z.output<Schema>>[]): Schema {
  return rules
    .reduce((refined, { holds, message }) => refined.refine(holds, message), schema)
    .meta({ "x-kubernetes-validations": rules.map(({ cel, message }) => ({ rule: cel, message })) });
}

/** A pattern as a rule, because the API server's own refusal of a `pattern` prints the expression and no sentence. */
export function matches(pattern: string, message: string): Rule<string> {
  const expression = new RegExp(pattern);
  return { message, cel: `self.matches(r'''${pattern}''')`, holds: (value) => expression.test(value) };
}

/** What a source's schema declares about its fields. */
export interface SourceFields<Spec> {
  /** The fields whose `{name}` is filled. An address may name a host, in which no variable may stand. */
  variables: { [Field in keyof Spec]?: "address" | "text" };
  /** The field that says how often to poll. */
  poll?: keyof Spec & string;
}

/** A `{name}` that cluster variables fill. */
export const PLACEHOLDER = String.raw`\{[A-Za-z0-9_.-]+\}`;

export const digest = withRules(
  z.string().max(71),
  matches("^sha256:[0-9a-f]{64}$", "must be sha256: followed by 64 lower-case hexadecimal digits"),
);

export const objectName = withRules(
  z.string().max(253),
  matches(
    String.raw`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`,
    "must be the name of an object in the controller's namespace, with no namespace before it",
  ),
);

export const directory = withRules(z.string().min(1).max(1000), {
  message: "must not have .. as a part",
  cel: "!self.matches('(^|/)[.][.](/|$)')",
  holds: (value) => !value.split("/").includes(".."),
});

export const pollInterval = withRules(
  z.string().max(32),
  matches("^([0-9]{1,6}(h|m|s))+$", "must be a duration such as 30s, 10m or 1h30m"),
  matches("[1-9]", "must be at least 1s; leave it out for no polling"),
).describe("How often to poll for new content, such as 10m or 1h30m. When omitted, the source is not polled.");

export const duration = withRules(
  z.string().max(32),
  matches("^([0-9]{1,6}(h|m|s))+$", "must be a duration such as 30m, 4h or 72h; there is no unit for days"),
  matches("[1-9]", "must be at least 1s"),
);

export const caConfigMap = objectName.describe(
  "A ConfigMap in the controller's namespace. The PEM certificates under each of its keys are trusted beside the system's roots.",
);

export function durationMs(duration: string): number {
  const parts = [...duration.matchAll(/(\d+)([hms])/g)];
  return parts.reduce(
    (ms, [, count, unit]) => ms + Number(count) * (unit === "h" ? 3600 : unit === "m" ? 60 : 1) * 1000,
    0,
  );
}

/** The problems of a parse on one line, each after the path of its field. */
export function describeIssues(error: z.ZodError): string {
  return error.issues
    .map(({ path, message }) => (path.length > 0 ? `${path.join(".")}: ${message}` : message))
    .join("; ");
}

export const clientCertSecret = objectName.describe(
  "A Secret in the controller's namespace with tls.crt and tls.key, for a server that asks for a client certificate.",
);

export const semver = z.string().min(1).max(128);

export const savedImage = z
  .string()
  .min(1)
  .max(1000)
  .describe("If it is a saved image archive with several images, the name of the one to read.");
