import { readFileSync, writeFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { root } from "../run.js";
import { IMAGE_FILE } from "./places.js";

export const productImage = () => readFileSync(IMAGE_FILE, "utf8").trim();

/** Writes in `directory` what an admin would: the checkout's `resource` (such as "deploy") and one `images:` line. */
export function writeKustomization(directory, resource, extra = {}) {
  const [newName, digest] = productImage().split("@");
  const kustomization = {
    resources: [relative(directory, resolve(root, resource))],
    images: [{ name: "catalog-unpacker", newName, digest }],
    ...extra,
  };
  writeFileSync(join(directory, "kustomization.yaml"), JSON.stringify(kustomization));
}
