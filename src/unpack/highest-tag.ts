import { Failure, invalidSource } from "../api/failure.ts";
import { compareVersions } from "../fbc/versions/version.ts";
import { quote } from "../runtime/wording.ts";
import { parseConstraint, parseLenientVersion } from "../plan/constraint.ts";

/** The tag with the highest version in a range. A tag needs two numbers at least, so that a date or a hash is none. */
export function highestTag(tags: Iterable<string>, range: string, subject: string): string {
  const allows = parseConstraint(range);
  if (!allows)
    throw invalidSource(`semver has ${quote(range)}, which is no range; write it like ">=1.2 <2", "~1.2" or "1.x"`);
  const candidates = [...tags].flatMap((tag) => {
    // An image's tag cannot hold a plus sign, so tools write build metadata after an underscore.
    const version = /^v?\d+\.\d+/.test(tag) ? parseLenientVersion(tag.replace("_", "+")) : undefined;
    return version && allows(version) ? { tag, version } : [];
  });
  const [highest] = candidates.sort((a, b) => compareVersions(b.version, a.version) || (a.tag < b.tag ? 1 : -1));
  if (highest) return highest.tag;
  const message = `${subject} has no tag in the range ${quote(range)}; push one, or widen semver`;
  throw new Failure("NotFound", message, { retry: "withBackoff" });
}
