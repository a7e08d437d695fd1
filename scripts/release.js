// `npm run release`: builds into one folder all that a release publishes but the image.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { installDependencies } from "./dependencies.js";
import { findProgram, howToGet, providePrograms } from "./programs.js";
import { main, root, step } from "./run.js";

const USAGE = `Usage: npm run release -- --image REPOSITORY [--download-url URL] [--out FOLDER]
  --image         the image without its tag, such as registry.example/team/catalog-unpacker
  --download-url  where the files will be published, for Krew (default: the folder itself)
  --out           an empty or new folder (default: release)`;

const { name, version, description } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const outputOf = (command, ...args) => execFileSync(command, args, { cwd: root, encoding: "utf8", maxBuffer: 2 ** 28 });
const sha256Of = (path) => createHash("sha256").update(readFileSync(path)).digest("hex");

function packChart({ image, out, scratch }) {
  const chart = join(scratch, "chart");
  cpSync(join(root, "deploy/helm", name), chart, { recursive: true });
  const values = join(chart, "values.yaml");
  writeFileSync(values, readFileSync(values, "utf8").replace('repository: ""', `repository: "${image}"`));
  step(findProgram("helm"), [
    "package",
    chart,
    "--version",
    version,
    "--app-version",
    version,
    "--destination",
    scratch,
  ]);
  // npm's tarball has the name that Helm gives its own.
  cpSync(join(scratch, `${name}-${version}.tgz`), join(out, `${name}-chart-${version}.tgz`));
}

function renderInstall({ image, out, scratch }) {
  const images = [{ name, newName: image, newTag: version }];
  writeFileSync(
    join(scratch, "kustomization.yaml"),
    JSON.stringify({ resources: [relative(scratch, join(root, "deploy"))], images }),
  );
  writeFileSync(join(out, "install.yaml"), outputOf(findProgram("kubectl"), "kustomize", scratch));
}

/** The plugin is JavaScript with its libraries bundled, so one archive serves every platform that has Node. */
async function packPlugin({ out, downloadUrl }) {
  const archive = `kubectl-catalog-${version}.tar.gz`;
  step("tar", ["--exclude=*.map", "--exclude=types", "-czf", join(out, archive), "dist", "package.json", "LICENSE"]);
  const selector = { matchExpressions: [{ key: "os", operator: "In", values: ["darwin", "linux"] }] };
  const spec = {
    version: `v${version}`,
    shortDescription: "Review and approve operator catalog updates",
    description,
    caveats: "It needs Node 20.20 or later on PATH.",
    platforms: [
      { selector, uri: `${downloadUrl}/${archive}`, sha256: sha256Of(join(out, archive)), bin: "dist/cli.js" },
    ],
  };
  const manifest = {
    apiVersion: "krew.googlecontainertools.github.com/v1alpha2",
    kind: "Plugin",
    metadata: { name: "catalog" },
    spec,
  };
  const { dump } = await import("js-yaml");
  writeFileSync(join(out, "catalog.yaml"), dump(manifest, { lineWidth: -1 }));
}

/** Of the libraries that the build has bundled, which npm knows as development dependencies in part. */
function writeSbom({ out }) {
  const sbom = JSON.parse(outputOf("npm", "sbom", "--sbom-format=cyclonedx", "--package-lock-only", "--include=dev"));
  const notices = readFileSync(join(root, "dist/NOTICES.txt"), "utf8");
  const components = sbom.components
    .filter((each) => notices.includes(`\n${each.name} ${each.version} (`))
    .map((each) => ({ ...each, properties: undefined, scope: "required" }));
  writeFileSync(
    join(out, "sbom.cdx.json"),
    `${JSON.stringify({ ...sbom, components, dependencies: undefined }, null, 2)}\n`,
  );
}

await main(async () => {
  const options = { image: { type: "string" }, "download-url": { type: "string" }, out: { type: "string" } };
  const { values } = parseArgs({ options });
  if (!/^[a-z0-9][a-z0-9.:-]*(\/[a-z0-9._-]+)+$/.test(values.image ?? "")) throw new Error(USAGE);
  const out = resolve(process.env.INIT_CWD ?? ".", values.out ?? "release");
  mkdirSync(out, { recursive: true });
  if (readdirSync(out).length > 0) throw new Error(`${out} is not empty; remove it, or name another folder with --out`);
  const [missing] = providePrograms(["helm", "kubectl"]);
  if (missing) throw new Error(`${missing} is missing: ${howToGet(missing)}`);
  installDependencies();

  const scratch = mkdtempSync(join(tmpdir(), "release-"));
  const release = { image: values.image, out, scratch, downloadUrl: values["download-url"] ?? pathToFileURL(out).href };
  try {
    step("npm", ["pack", "--silent", "--pack-destination", out]);
    step(process.execPath, ["scripts/build.js"]);
    for (const make of [packChart, renderInstall, packPlugin, writeSbom]) await make(release);
  } finally {
    rmSync(scratch, { recursive: true });
  }
  writeFileSync(
    join(out, "SHA256SUMS"),
    readdirSync(out)
      .map((file) => `${sha256Of(join(out, file))}  ${file}\n`)
      .join(""),
  );
  console.log(out);
});
