// The licences of the libraries that a bundle holds.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The folders of the packages among an esbuild metafile's inputs. */
export function bundledPackages({ inputs }) {
  const folders = Object.keys(inputs).flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
  return [...new Set(folders)].sort((a, b) => a.localeCompare(b, "en"));
}

export function noticesOf(folders) {
  const notices = folders.map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice|copying)/i.test(file));
    return [`${name} ${version} (${license})`, ...files.map((file) => readFileSync(join(folder, file), "utf8"))].join(
      "\n\n",
    );
  });
  return ["The libraries that are bundled into this folder, and their licences.", ...notices].join(
    `\n\n${"-".repeat(80)}\n`,
  );
}
