import { readFile } from "node:fs/promises";
import { dump } from "js-yaml";

import { basename } from "node:path";
import { dashboardManifest } from "./dashboard.js";

/** A chart can read no file outside its own folder. */
const CHART_FILES = "deploy/helm/catalog-unpacker/files";
const CHART_COPIES = [
  "approvers/approvers.yaml",
  "ha/disruption-budget.yaml",
  "monitoring/alerts.yaml",
  "monitoring/service-monitor.yaml",
  "network-policy/policies.yaml",
  "olm-v0/olm-v0.yaml",
].map((path) => `deploy/components/${path}`);

const MARKER = "<!-- The rest is generated from src/api by `npm run generate`. -->";

/** The text that each generated file should have, by its path in the repository. */
export async function generatedFiles({ catalogCrd, fieldReference }) {
  const [introduction] = (await readFile(new URL("../docs/catalog.md", import.meta.url), "utf8")).split(MARKER);
  const dashboard = `# Generated from scripts/dashboard.js by \`npm run generate\`.\n${dashboardManifest()}`;
  const copies = CHART_COPIES.map(async (path) => [
    `${CHART_FILES}/${basename(path)}`,
    `# Copied from ${path} by \`npm run generate\`.\n${await readFile(new URL(`../${path}`, import.meta.url), "utf8")}`,
  ]);
  return {
    ...Object.fromEntries(await Promise.all(copies)),
    [`${CHART_FILES}/catalogs.json`]: `${JSON.stringify(catalogCrd())}\n`,
    [`${CHART_FILES}/dashboard.yaml`]: dashboard,
    "deploy/components/monitoring/dashboard.yaml": dashboard,
    "crds/catalogs.yaml": `# Generated from src/api by \`npm run generate\`.\n${dump(catalogCrd(), { lineWidth: -1, noRefs: true })}`,
    "docs/catalog.md": `${introduction}${MARKER}\n\n${fieldReference()}\n`,
  };
}
