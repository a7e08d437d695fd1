// Builds the web page, whose libraries are always bundled.
import { resolve } from "node:path";
import { build } from "esbuild";

const browserClient = {
  name: "browser-client",
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/platform\.ts$/ }, () => ({ path: resolve("src/ui/data/client-platform.ts") }));
  },
};

export function buildPage() {
  return build({
    entryPoints: [
      "src/ui/main.tsx",
      "src/ui/index.html",
      "src/ui/icon.svg",
      { in: "src/ui/styles/all.css", out: "style" },
    ],
    outdir: "dist/ui",
    loader: { ".html": "copy", ".svg": "copy" },
    splitting: true,
    bundle: true,
    minify: true,
    metafile: true,
    format: "esm",
    target: "es2022",
    plugins: [browserClient],
    logLevel: "warning",
    write: false,
  });
}
