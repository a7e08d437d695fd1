import { expect, onTestFinished, test } from "vitest";
import { generateCatalog, realCatalog, temporaryDirectory } from "../support/catalogs.ts";
import {
  apply,
  catalog,
  dumpClusterOnFailure,
  get,
  kubectl,
  NODE_IP,
  pullSecret,
  READERS_NAMESPACE,
  runInPod,
  waitForCondition,
} from "../support/cluster.ts";
import { startRegistry } from "../support/registry.ts";
import { waitFor } from "../support/wait.ts";

const NAME = "main-job";

const READER = `
  import { createHash } from "node:crypto";
  import { once } from "node:events";
  import { readFileSync } from "node:fs";
  import { get } from "node:https";

  const [anonymous] = await once(get(input.url, { ca: input.ca }), "response");
  anonymous.resume();
  const headers = { authorization: "Bearer " + readFileSync("/var/run/catalog-unpacker/token", "utf8") };
  const [response] = await once(get(input.url, { ca: input.ca, headers }), "response");
  const hash = createHash("sha256");
  let bytes = 0;
  for await (const chunk of response) {
    hash.update(chunk);
    bytes += chunk.length;
  }
  console.log(JSON.stringify({ anonymous: anonymous.statusCode, status: response.statusCode, bytes, sha256: hash.digest("hex") }));
`;

function generatedCatalog() {
  const directory = temporaryDirectory();
  return { directory, ...generateCatalog(directory, { packages: 40, bundles: 10, bundleBytes: 50_000 }) };
}

/** From the kubelet's Events, which outlive the Job and its pod. */
async function podsStartedFor(job) {
  const { items } = await get("events", "--field-selector=involvedObject.kind=Pod,reason=Started");
  return items.filter(({ involvedObject }) => involvedObject.name.startsWith(`${job}-`));
}

dumpClusterOnFailure();

const [CONTENT, contentOf] = process.env.CATALOG_DATA
  ? ["large-json", realCatalog]
  : ["a generated catalog", generatedCatalog];

test(`a private image of ${CONTENT} is unpacked by a Job once its Secret exists, and only a pod with the reader role reads the exact bytes`, async () => {
  const { directory, sha256, bytes } = contentOf(CONTENT);
  const registry = await startRegistry({ address: NODE_IP, password: "open sesame" });
  onTestFinished(async () => {
    await kubectl(["delete", `catalog/${NAME}`, `secret/${NAME}`, `clusterrolebinding/${NAME}`, "--ignore-not-found"]);
    await registry.stop();
  });
  const imageDigest = await registry.push("team/catalog:v1", { directory });

  const image = { ref: `${registry.host}/team/catalog:v1`, pullSecret: NAME, plainHTTP: true };
  await apply(catalog(NAME, { source: { type: "image", image } }));
  const refused = await waitForCondition(NAME, "Ready", { status: "False", reason: "Unauthorized" });
  expect(refused.status.revision).toBeUndefined();

  await apply(pullSecret(NAME, registry.dockerConfig));
  const { metadata, status } = await waitForCondition(NAME, "Ready");
  expect(metadata.generation).toBe(1);
  expect(status).toMatchObject({
    phase: "Unpacked",
    resolvedSource: { image: { ref: `${registry.host}/team/catalog@${imageDigest}` } },
    revision: { digest: `sha256:${sha256}`, bytes },
  });

  await waitFor(async () => (await podsStartedFor(status.attempt.job)).length === 1);

  const reader = ["--clusterrole=catalog-unpacker-reader", `--serviceaccount=${READERS_NAMESPACE}:default`];
  await kubectl(["create", "clusterrolebinding", NAME, ...reader]);
  for (const url of [status.contentURL, `${status.revision.url}/api/v1/all`]) {
    const read = await runInPod(READER, { input: { url, ca: status.caBundle } });
    expect(JSON.parse(read)).toEqual({ anonymous: 401, status: 200, bytes, sha256 });
  }
});
