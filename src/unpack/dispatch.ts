import type { ExactSource, ExactSources, Source, SourceSpecs, SourceType } from "../api/source.ts";
import type { Unpacker } from "./unpacker.ts";

export type Unpackers = { [Type in SourceType]: Unpacker<SourceSpecs[Type], ExactSources[Type]> };

/** The unpacker of every source: it hands each call to the one that the source's type names. */
export interface Sources extends Omit<Unpacker<Source, ExactSource>, "runsIn"> {
  runsIn(exact: ExactSource): "job" | "controller";
}

export function dispatchTo(unpackers: Unpackers): Sources {
  // The table's type ties each member to its unpacker, and the schema ties each source to its member.
  const of = ({ type }: { type: SourceType }): Unpacker<unknown, unknown> => unpackers[type];
  return {
    runsIn: (exact) => of(exact).runsIn,
    references: (source, install) => of(source).references(source[source.type], install),
    async resolve(spec, previous, context) {
      const member = await of(spec).resolve(spec[spec.type], previous?.[spec.type], context);
      return { type: spec.type, [spec.type]: member } as ExactSource;
    },
    identity: (exact) => [exact.type, of(exact).identity(exact[exact.type])],
    describe: (exact) => of(exact).describe(exact[exact.type]),
    entries: (exact, context) => of(exact).entries(exact[exact.type], context),
  };
}
