export interface Build {
  version: string;
  commit: string;
}

/** scripts/build.js fills it in. */
declare const BUILD: (Build & { id: string }) | undefined;

const build = typeof BUILD === "undefined" ? { version: "0.0.0", commit: "unknown", id: "" } : BUILD;

export const VERSION = build.version;
export const COMMIT = build.commit;
/** A hash of the source and the lock file. */
export const BUILD_ID = build.id;

export function describeBuild({ version, commit }: Build = build): string {
  return `${version} (commit ${commit})`;
}
