// Builds dist/. The libraries are bundled in, so that a Job starts sooner and the image needs no node_modules.
// With --package they are left to npm, so that an audit of the installed package sees what really runs.
import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { build } from "esbuild";
import { buildPage } from "./build-page.js";
import { buildIdentity } from "./identity.js";
import { bundledPackages, noticesOf } from "./notices.js";

const entries = {
  cli: "src/cli/main.ts",
  repack: "src/unpack/job/repack.ts",
  client: "src/client/index.ts",
};
/** Every unpack waits for these to start. As one CommonJS file each, they load in half the time. */
const loneEntries = {
  job: "src/unpack/job/main.ts",
  inspect: "src/unpack/job/inspect.ts",
  "parse-worker": "src/fbc/pipeline/parse-worker.ts",
};

/** Importing one of these reads each of its exports, and so loads undici, Web Crypto and more. Requiring it does not. */
const requireBuiltins = {
  name: "require-builtins",
  setup(bundler) {
    bundler.onResolve({ filter: /^node:(http|util|crypto|fs|net|process)$/ }, ({ path, kind }) =>
      kind === "import-statement" ? { path, namespace: "required" } : undefined,
    );
    bundler.onLoad({ filter: /^/, namespace: "required" }, ({ path }) => ({
      contents: `module.exports = require("${path}");`,
    }));
  },
};

const common = {
  outdir: "dist",
  bundle: true,
  packages: process.argv.includes("--package") ? "external" : "bundle",
  sourcemap: true,
  metafile: true,
  platform: "node",
  target: "node20",
  define: { BUILD: JSON.stringify(buildIdentity()) },
  // Without comments and indentation a Job starts a tenth sooner. Names stay, for stack traces.
  minifyWhitespace: true,
  lineLimit: 200,
  logLevel: "warning",
  write: false,
};

const builds = await Promise.all([
  build({
    ...common,
    entryPoints: entries,
    format: "esm",
    // Chunks lie beside the entries, so that `new URL("./repack.js", import.meta.url)` works from any of them.
    chunkNames: "[name]-[hash]",
    splitting: true,
    banner: { js: "import{createRequire as __cr}from'node:module';const require=__cr(import.meta.url);" },
    plugins: [requireBuiltins],
  }),
  build({
    ...common,
    entryPoints: loneEntries,
    format: "cjs",
    outExtension: { ".js": ".cjs" },
    banner: { js: "'use strict';const __url=require('node:url').pathToFileURL(__filename).href;" },
    define: { ...common.define, "import.meta.url": "__url" },
  }),
  buildPage(),
]);

// Something may be running from dist/: replace each file whole, chunks before the entries that import them.
const isEntry = ({ path }) => basename(path, ".js") in entries;
const files = builds.flatMap(({ outputFiles }) => outputFiles);
mkdirSync("dist/ui", { recursive: true });
for (const file of files.toSorted((a, b) => isEntry(a) - isEntry(b))) {
  const partial = `${file.path}.${process.pid}`;
  writeFileSync(partial, file.contents, { mode: file.text.startsWith("#!") ? 0o755 : 0o644 });
  renameSync(partial, file.path);
}

const current = new Set(files.map(({ path }) => relative("dist", path)));
for (const name of readdirSync("dist", { recursive: true })) {
  if (/\.c?js(\.map)?$/.test(name) && !current.has(name)) rmSync(join("dist", name), { force: true });
}
const inputs = Object.assign({}, ...builds.map(({ metafile }) => metafile.inputs));
writeFileSync("dist/NOTICES.txt", noticesOf(bundledPackages({ inputs })));
