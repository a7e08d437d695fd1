import { expect, test } from "vitest";
import { CHECKS_BEFORE_GOING_BACK, settling } from "../../../src/kube/adapters/variables.ts";
import { inheritedFrom } from "../../../src/kube/jobs/inherited.ts";
import { jobManifest } from "../../../src/kube/jobs/manifest.ts";
import { parseJobSettings } from "../../../src/kube/jobs/settings.ts";

const controller = {
  name: "controller",
  image: "ours",
  env: [{ name: "HTTPS_PROXY", value: "proxy" }, { name: "POD_NAME" }],
  envFrom: [{ secretRef: { name: "everything" } }],
};

function podOf(settings = {}) {
  const resolvedSource = { type: "image", image: { ref: "$(SECRET)", pullSecret: "pull" } };
  const task = {
    kind: "unpack",
    job: "j",
    catalog: { name: "c", uid: "u" },
    recipe: { resolvedSource },
    references: [{ kind: "Secret", name: "pull" }],
  };
  const inherited = inheritedFrom({ spec: { containers: [controller], imagePullSecrets: [{ name: "own" }] } });
  return jobManifest(task, { inherited, settings: parseJobSettings({ "jobs.yaml": JSON.stringify(settings) }) }).spec
    .template.spec;
}

test.each([
  ["has no credential for the API server", {}, { automountServiceAccountToken: false }],
  [
    "runs the controller's image, with both pull secrets",
    {},
    { containers: [{ image: "ours" }], imagePullSecrets: [{ name: "own" }, { name: "pull" }] },
  ],
  [
    "selects Linux beside the admin's choice",
    { nodeSelector: { a: "b" } },
    { nodeSelector: { "kubernetes.io/os": "linux", a: "b" } },
  ],
  ["leaves a dead node after a minute", {}, { tolerations: [{ tolerationSeconds: 60 }, { tolerationSeconds: 60 }] }],
  [
    "gets the envFrom of its own settings",
    { envFrom: [{ prefix: "A" }] },
    { containers: [{ envFrom: [{ prefix: "A" }] }] },
  ],
])("a Job's pod %s", (_, settings, expected) => {
  expect(podOf(settings)).toMatchObject(expected);
});

test("of the controller's environment, a Job gets only proxies and cloud identities, and a spec's text stays text", () => {
  const [{ env, envFrom }] = podOf().containers;
  const others = env.filter(({ name }) => !/_proxy$|^(AWS|AZURE|GOOGLE)_/i.test(name));
  expect([envFrom, others.length]).toEqual([undefined, 1]);
  expect(others[0].value).not.toContain("$(");
  expect(env).toContainEqual(controller.env[0]);
});

test("the cluster's version settles while API servers of two versions answer, and follows a lasting downgrade", () => {
  const seen = [];
  const note = settling(({ kube_minor_version }) => seen.push(kube_minor_version));
  for (const minor of ["33", "34+", "33", "34", "33", "34"]) note({ major: "1", minor });
  expect(seen).toEqual(["33", "34"]);
  for (let i = 0; i < CHECKS_BEFORE_GOING_BACK; i++) note({ major: "1", minor: "33" });
  expect(seen).toEqual(["33", "34", "33"]);
});
