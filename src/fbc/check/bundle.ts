import type { Limits } from "../limits.ts";
import type { Base64 } from "../read/base64.ts";
import { refusalOf } from "../read/refusal.ts";
import type { RecordKeys } from "../read/record.ts";
import { parseYaml } from "../read/yaml.ts";
import { isIdentifier, parseVersion } from "../versions/version.ts";
import { quote } from "../../runtime/wording.ts";
import { isImageReference } from "./image-reference.ts";
import type { Report, Rule } from "./rules.ts";
import { type bundleRecord, objectProperty, PROPERTY_SHAPES, packageProperty } from "./schemas.ts";
import type { Shape } from "./shape.ts";

type Bundle = ReturnType<typeof bundleRecord>;
type Identity = ReturnType<typeof packageProperty>;

const MAX_RELEASE_CHARACTERS = 20;

/** Checks all that a bundle shows by itself, and returns its version where that is valid. */
export function checkBundle(
  bundle: Bundle,
  keys: RecordKeys,
  limits: Limits,
  report: Report,
): { version?: string; release?: string } {
  if (!keys.package) report("bundle-missing-package", "names no package");
  checkImages(bundle, report);
  const identities = checkProperties(bundle, limits, report);
  const [identity] = identities;
  if (identities.length !== 1) {
    report("bundle-package-property-count", `has ${identities.length} olm.package properties; it needs exactly one`);
  }
  return identity ? checkIdentity(identity, keys, report) : {};
}

export function readShape<T>(shape: Shape<T>, value: unknown, path: string, rule: Rule, report: Report): T {
  const faults: string[] = [];
  const result = shape(value, path, faults);
  for (const fault of faults) report(rule, `is malformed: ${fault}`);
  return result;
}

function checkImages({ image, relatedImages, properties }: Bundle, report: Report): void {
  if (image && !isImageReference(image)) {
    report("bundle-invalid-image", `has the image ${quote(image)}, which is not an image reference`);
  }
  if (!image && !properties.some(({ type }) => type === "olm.bundle.object")) {
    report("bundle-missing-image", "has neither an image nor an olm.bundle.object property");
  }
  for (const { image: related } of relatedImages) {
    if (!related || isImageReference(related)) continue;
    report("bundle-invalid-related-image", `has the related image ${quote(related)}, which is not an image reference`);
  }
}

function checkProperties({ properties }: Bundle, limits: Limits, report: Report): Identity[] {
  const identities: Identity[] = [];
  for (const [index, { type, value }] of properties.entries()) {
    const path = `properties[${index}].value`;
    const shape = PROPERTY_SHAPES.get(type);
    if (value === undefined) {
      report("bundle-property-missing-value", `has no value in properties[${index}], of type ${quote(type)}`);
    } else if (type === "olm.package") {
      identities.push(readShape(packageProperty, value, path, "bundle-invalid-property", report));
    } else if (type === "olm.bundle.object") {
      const { data } = readShape(objectProperty, value, path, "bundle-invalid-object", report);
      if (!isManifest(data, limits)) report("bundle-invalid-object", `has neither JSON nor YAML in ${path}.data`);
    } else if (shape) readShape(shape, value, path, "bundle-invalid-property", report);
  }
  return identities;
}

/** opm takes data that starts with a brace for JSON and does not parse it. */
function isManifest(data: Base64, limits: Limits): boolean {
  if (Buffer.from(data.slice(0, 4), "base64").toString("latin1").startsWith("{")) return true;
  const manifest = Buffer.from(data.slice(), "base64").toString();
  if (manifest.trimStart().startsWith("{")) return true;
  try {
    parseYaml(firstDocument(manifest), 1, limits);
    return true;
  } catch (error) {
    refusalOf(error);
    return false;
  }
}

export function firstDocument(yaml: string): string {
  return yaml.split(/^---(?=\s)/m).find((document) => /^[ \t]*[^\s#%]/m.test(document)) ?? "";
}

function checkIdentity(
  { packageName, version, release }: Identity,
  keys: RecordKeys,
  report: Report,
): { version?: string; release?: string } {
  if (keys.package && packageName !== keys.package) {
    const message = `is in package ${quote(keys.package)}, but its olm.package property says ${quote(packageName)}`;
    report("bundle-package-mismatch", message);
  }
  const parsed = parseVersion(version);
  if (!parsed) {
    const message = `has the version ${quote(version)}; write a semantic version such as 1.2.3, with no "v"`;
    report("bundle-invalid-version", message);
  }
  if (release) checkRelease(release, `${keys.package}-v${version}-${release}`, keys.name, report);
  if (release && parsed?.build) {
    report("bundle-release-with-build", "has both a release and build metadata in its version; keep one");
  }
  return parsed ? { version, release: release || undefined } : {};
}

function checkRelease(release: string, wantedName: string, name: string, report: Report): void {
  if (release.length > MAX_RELEASE_CHARACTERS || !release.split(".").every(isIdentifier)) {
    const form = `at most ${MAX_RELEASE_CHARACTERS} characters in the form of a semver pre-release`;
    report("bundle-invalid-release", `has the release ${quote(release)}; it must be ${form}`);
  } else if (name !== wantedName) {
    report("bundle-release-name", `has a release, so it must be named ${quote(wantedName)}`);
  }
}
