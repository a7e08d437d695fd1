// Updates that harm an installed extension though they remove no package or channel and strand no version.
import { packageRecords } from "./catalogs.ts";

/** What is served at first. The extension runs 1.3.0 and asks for 1.3.x, or for any version where `free`. */
export const BEFORE = packageRecords("a", ["1.2.0", "1.3.0"]);
/** Another catalog, of equal priority, whose package `b` is installed too. */
export const OTHER = packageRecords("b");

function edited(versions, edit) {
  const records = packageRecords("a", versions);
  edit(records.at(-1), records[1].entries);
  return records;
}

const required = { type: "olm.package.required", value: { packageName: "a", versionRange: ">=1.0.0" } };

export const HARMFUL = [
  [
    "prunes the installed version behind a skipRange",
    edited(["1.2.0", "1.4.0"], (_, entries) => (entries[1].skipRange = ">=1.2.0 <1.4.0")),
    { name: "my-a", harms: ["Unresolvable"] },
  ],
  [
    "changes the image of the installed bundle",
    edited(["1.2.0", "1.3.0"], (bundle) => (bundle.image = "registry.example/a/bundle:rebuilt")),
    { name: "my-a", harms: ["ImageChanged"] },
  ],
  [
    "adds a package that a catalog of equal priority has",
    [...BEFORE, ...OTHER],
    { name: "my-b", harms: ["Unresolvable"] },
  ],
  [
    "adds a head with a dependency",
    edited(["1.2.0", "1.3.0", "1.3.1"], (bundle) => bundle.properties.push(required)),
    { name: "my-a", harms: ["Unresolvable"] },
  ],
  [
    "adds a head that drops an API",
    edited(["1.2.0", "1.3.0", "1.3.1"], (bundle) => bundle.properties.shift()),
    { name: "my-a", harms: ["ApiRemoved"] },
  ],
];
