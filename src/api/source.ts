import * as z from "zod";
import { type Rule, type SourceFields, withRules } from "./fields.ts";
import { configMapsSource, exactConfigMaps } from "./sources/config-maps.ts";
import { exactGit, gitFields, gitSource } from "./sources/git.ts";
import { exactHttp, httpFields, httpSource } from "./sources/http.ts";
import { exactImage, imageFields, imageSource } from "./sources/image.ts";
import { exactLocal, localFields, localSource } from "./sources/local.ts";

const specs = z.strictObject({
  image: imageSource,
  git: gitSource,
  http: httpSource,
  configMaps: configMapsSource,
  local: localSource,
});

const exacts = z.strictObject({
  image: exactImage,
  git: exactGit,
  http: exactHttp,
  configMaps: exactConfigMaps,
  local: exactLocal,
} satisfies Record<SourceType, z.ZodType>);

/** Each source type's member of `spec.source`, and of `status.resolvedSource`. */
export type SourceSpecs = z.infer<typeof specs>;
export type ExactSources = z.infer<typeof exacts>;
export type SourceType = keyof SourceSpecs;

export type Source = { type: SourceType } & Partial<SourceSpecs>;
/** A source pinned to one state of its content. It holds no secret, and is enough to unpack that content again. */
export type ExactSource = { type: SourceType } & Partial<ExactSources>;

/** The schema of each type's member of `spec.source`. */
export const sourceMembers = specs.shape;

// A manifest must not name a path, or whoever writes Catalogs could read the controller's own files.
const manifestSpecs = specs.omit({ local: true });
const manifestExacts = exacts.omit({ local: true });
const type = manifestSpecs.keyof().describe("Which member of the source is set.");

/** A CRD cannot hold a true union, so it is one flat object with two rules for each member. */
function unionRules(member: SourceType): Rule<Source>[] {
  return [
    {
      message: `${member} is required when type is ${member}`,
      cel: `self.type != '${member}' || has(self.${member})`,
      holds: (value) => value.type !== member || value[member] !== undefined,
    },
    {
      message: `${member} must not be set unless type is ${member}; a Catalog has exactly one source`,
      cel: `self.type == '${member}' || !has(self.${member})`,
      holds: (value) => value.type === member || value[member] === undefined,
    },
  ];
}

/** What the CRD admits: every type but `local`. */
export const source: z.ZodType<Source> = withRules(
  z.strictObject({ type, ...manifestSpecs.partial().shape }),
  ...type.options.flatMap(unionRules),
);
export const exactSource: z.ZodType<ExactSource> = z.strictObject({ type, ...manifestExacts.partial().shape });

export const sourceFields: Record<SourceType, SourceFields<Record<string, unknown>>> = {
  image: imageFields,
  git: gitFields,
  http: httpFields,
  configMaps: { variables: {} },
  local: localFields,
};

export function pollIntervalOf(spec: Source): string | undefined {
  return Object.entries(spec[spec.type] ?? {}).find(([field]) => field === sourceFields[spec.type].poll)?.[1];
}

/** How often a source is polled has no bearing on its content. */
export function withoutPolling(spec: Source): Source {
  const { poll } = sourceFields[spec.type];
  const kept = Object.entries(spec[spec.type] ?? {}).filter(([field]) => field !== poll);
  return poll ? { ...spec, [spec.type]: Object.fromEntries(kept) } : spec;
}
