// One package's records from a few words, for tests of what an update does to an extension.
import { packageRecords } from "./catalogs.ts";

/**
 * Each key is a version. Its value may have `entry` (in place of replacing the one before), `name`, `image`, `kinds`
 * (the APIs that it provides), `release` and `csv` (its olm.csv.metadata).
 */
export function packageOf(name, versions) {
  const [record, channel, ...bundles] = packageRecords(name, Object.keys(versions));
  for (const [index, [key, { entry, kinds = ["Widget"], release, csv, version = key, ...fields }]] of Object.entries(
    versions,
  ).entries()) {
    const bundle = Object.assign(bundles[index], fields, { relatedImages: undefined });
    bundle.properties = [
      ...kinds.map((kind) => ({ type: "olm.gvk", value: { group: `${name}.example.com`, kind, version: "v1" } })),
      { type: "olm.package", value: { packageName: name, version, release } },
      ...(csv ? [{ type: "olm.csv.metadata", value: csv }] : []),
    ];
    channel.entries[index] = { name: bundle.name, ...(entry ?? (index > 0 && { replaces: bundles[index - 1].name })) };
  }
  return [record, channel, ...bundles];
}
