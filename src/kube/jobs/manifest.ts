import type { V1Pod, V1Volume, V1VolumeMount } from "@kubernetes/client-node";
import { API_VERSION, GROUP, TOKEN_AUDIENCE } from "../../api/catalog.ts";
import { taskOf } from "../../controller/jobs/task.ts";
import type { JobOrder } from "../../controller/ports.ts";
import { mountPathOf, TASK_VARIABLE, type UploadTarget } from "../../unpack/job/task.ts";
import { COMPONENT_LABEL, NAME, NAME_LABEL } from "../client/cluster.ts";
import type { JobSettings } from "./settings.ts";

export const CONTAINER = "unpack";
export const CATALOG_UID_LABEL = `${GROUP}/catalog-uid`;
export const KEY_ANNOTATION = `${GROUP}/key`;
export const RESULT_ANNOTATION = `${GROUP}/result`;

const HOME = "/var/run/catalog-unpacker";
const KEEP_FINISHED_SECONDS = 3600;
const PROXY_VARIABLE = /^(https?|no)_proxy$/i;

export interface JobTemplate {
  /** The controller's own pod, which lends its image, its pull secrets, its user and its proxy. */
  pod: V1Pod;
  settings: JobSettings;
  upload: UploadTarget;
}

export function jobManifest(name: string, order: JobOrder, template: JobTemplate): object {
  const { settings } = template;
  const labels = {
    ...settings.labels,
    [NAME_LABEL]: NAME,
    [COMPONENT_LABEL]: "job",
    [CATALOG_UID_LABEL]: order.catalog.uid,
  };
  return {
    apiVersion: "batch/v1",
    kind: "Job",
    metadata: {
      name,
      labels,
      annotations: { ...settings.annotations, [KEY_ANNOTATION]: order.key },
      ownerReferences: [{ apiVersion: API_VERSION, kind: "Catalog", ...order.catalog, controller: true }],
    },
    spec: {
      // The reconciler retries, so that the status shows each failure and a retry looks at the source again.
      backoffLimit: 0,
      podFailurePolicy: {
        rules: [{ action: "Ignore", onPodConditions: [{ type: "DisruptionTarget", status: "True" }] }],
      },
      activeDeadlineSeconds: settings.activeDeadlineSeconds,
      ttlSecondsAfterFinished: KEEP_FINISHED_SECONDS,
      template: { metadata: { labels, annotations: settings.annotations }, spec: podSpec(order, template) },
    },
  };
}

function podSpec(order: JobOrder, template: JobTemplate): object {
  const { tolerations, nodeSelector, affinity, priorityClassName, serviceAccountName } = template.settings;
  const { runAsUser, runAsGroup, fsGroup } = template.pod.spec?.securityContext ?? {};
  const mounted = mountsOf(order);
  const token = { serviceAccountToken: { audience: TOKEN_AUDIENCE, path: "token", expirationSeconds: 3600 } };
  return {
    restartPolicy: "Never",
    serviceAccountName,
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    terminationGracePeriodSeconds: 5,
    imagePullSecrets: pullSecretsOf(order, template.pod),
    securityContext: { runAsNonRoot: true, runAsUser, runAsGroup, fsGroup, seccompProfile: { type: "RuntimeDefault" } },
    tolerations,
    nodeSelector,
    affinity,
    priorityClassName,
    containers: [
      container(
        order,
        template,
        mounted.map(({ mount }) => mount),
      ),
    ],
    volumes: [
      { name: "scratch", emptyDir: {} },
      { name: "token", projected: { sources: [token] } },
      ...mounted.map(({ volume }) => volume),
    ],
  };
}

function container(order: JobOrder, { pod, settings, upload }: JobTemplate, mounts: V1VolumeMount[]): object {
  const containers = pod.spec?.containers ?? [];
  const own = containers.find(({ name }) => name === "controller") ?? containers[0];
  const task = taskOf(order, upload, {
    references: HOME,
    tokenFile: `${HOME}/upload/token`,
    scratch: "/tmp",
    failureFile: "/dev/termination-log",
  });
  return {
    name: CONTAINER,
    image: settings.image ?? own?.image,
    imagePullPolicy: own?.imagePullPolicy,
    command: ["node", "/app/dist/job.js"],
    env: [
      // Entries are copied whole, so a proxy's password that comes from a Secret stays in it.
      ...(own?.env?.filter(({ name }) => PROXY_VARIABLE.test(name)) ?? []),
      ...settings.env,
      // Kubernetes would replace $(NAME) in a spec's text with that variable's value.
      { name: TASK_VARIABLE, value: JSON.stringify(task).replaceAll("$", String.raw`\u0024`) },
    ],
    envFrom: own?.envFrom,
    resources: settings.resources,
    securityContext: {
      runAsUser: own?.securityContext?.runAsUser,
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ["ALL"] },
    },
    volumeMounts: [
      { name: "scratch", mountPath: "/tmp" },
      { name: "token", mountPath: `${HOME}/upload`, readOnly: true },
      ...mounts,
    ],
  };
}

/** Optional, so that an object deleted a moment ago gives our own message and not a pod that waits. */
function mountsOf({ references }: JobOrder): { volume: V1Volume; mount: V1VolumeMount }[] {
  const existing = references.filter(({ version }) => version !== undefined);
  const byPath = new Map(existing.map((reference) => [mountPathOf(HOME, reference), reference]));
  return [...byPath].map(([mountPath, { kind, name }], index) => ({
    volume: {
      name: `reference-${index}`,
      ...(kind === "Secret"
        ? { secret: { secretName: name, optional: true } }
        : { configMap: { name, optional: true } }),
    },
    mount: { name: `reference-${index}`, mountPath, readOnly: true },
  }));
}

function pullSecretsOf({ source, references }: JobOrder, pod: V1Pod): { name: string }[] {
  const own = pod.spec?.imagePullSecrets?.map(({ name }) => name) ?? [];
  const member = source[source.type];
  const named = member && "pullSecret" in member ? member.pullSecret : undefined;
  const exists = references.some(({ kind, name, version }) => kind === "Secret" && name === named && version);
  return [...new Set([...own, exists ? named : undefined])].flatMap((name) => (name ? [{ name }] : []));
}
