import type { V1Volume, V1VolumeMount } from "@kubernetes/client-node";
import { API_VERSION, GROUP, TOKEN_AUDIENCE } from "../../api/catalog.ts";
import { JOB_NODE_FLAGS } from "../../runtime/garbage.ts";
import type { Inherited } from "./inherited.ts";
import {
  type JobInput,
  mountPathOf,
  PROGRAMS,
  TASK_VARIABLE,
  type Task,
  type UploadTarget,
} from "../../unpack/job/task.ts";
import { COMPONENT_LABEL, NAME, NAME_LABEL } from "../client/cluster.ts";
import type { JobSettings } from "./settings.ts";

export const CONTAINER = "unpack";
export const CATALOG_UID_LABEL = `${GROUP}/catalog-uid`;
export const KIND_LABEL = `${GROUP}/job-kind`;
export const KEY_ANNOTATION = `${GROUP}/key`;
export const RESULT_ANNOTATION = `${GROUP}/result`;

const HOME = "/var/run/catalog-unpacker";
const KEEP_FINISHED_SECONDS = 3600;
/** In place of Kubernetes' five minutes: a Job loses nothing by starting again elsewhere. */
const DEAD_NODE_TOLERATIONS = ["not-ready", "unreachable"].map((taint) => ({
  key: `node.kubernetes.io/${taint}`,
  operator: "Exists",
  effect: "NoExecute",
  tolerationSeconds: 60,
}));

export interface JobTemplate {
  inherited: Inherited;
  settings: JobSettings;
  upload: UploadTarget;
}

export function jobManifest(task: Task, template: JobTemplate): object {
  const { settings } = template;
  const labels = {
    ...settings.labels,
    [NAME_LABEL]: NAME,
    [COMPONENT_LABEL]: "job",
    [CATALOG_UID_LABEL]: task.catalog.uid,
    [KIND_LABEL]: task.kind,
  };
  return {
    apiVersion: "batch/v1",
    kind: "Job",
    metadata: {
      name: task.job,
      labels,
      annotations: { ...settings.annotations, [KEY_ANNOTATION]: task.key },
      ownerReferences: [{ apiVersion: API_VERSION, kind: "Catalog", ...task.catalog, controller: true }],
    },
    spec: {
      // The reconciler retries, so that the status shows each failure and a retry resolves the source again.
      backoffLimit: 0,
      podFailurePolicy: {
        rules: [{ action: "Ignore", onPodConditions: [{ type: "DisruptionTarget", status: "True" }] }],
      },
      activeDeadlineSeconds: settings.activeDeadlineSeconds,
      ttlSecondsAfterFinished: KEEP_FINISHED_SECONDS,
      template: { metadata: { labels, annotations: settings.annotations }, spec: podSpec(task, template) },
    },
  };
}

function podSpec(task: Task, template: JobTemplate): object {
  const { tolerations = [], nodeSelector, affinity, priorityClassName, serviceAccountName } = template.settings;
  const mounted = mountsOf(task);
  const token = { serviceAccountToken: { audience: TOKEN_AUDIENCE, path: "token", expirationSeconds: 3600 } };
  return {
    restartPolicy: "Never",
    serviceAccountName,
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    terminationGracePeriodSeconds: 5,
    imagePullSecrets: pullSecretsOf(task, template.inherited),
    securityContext: { runAsNonRoot: true, ...template.inherited.user, seccompProfile: { type: "RuntimeDefault" } },
    tolerations: [
      ...tolerations,
      ...DEAD_NODE_TOLERATIONS.filter(({ key }) => !tolerations.some((own) => own.key === key)),
    ],
    nodeSelector: { "kubernetes.io/os": "linux", ...nodeSelector },
    affinity,
    priorityClassName,
    containers: [
      container(
        task,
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

function container(task: Task, { inherited, settings, upload }: JobTemplate, mounts: V1VolumeMount[]): object {
  const own = inherited.container;
  const paths = {
    references: HOME,
    tokenFile: `${HOME}/upload/token`,
    scratch: "/tmp",
    failureFile: "/dev/termination-log",
  };
  const input: JobInput = { task, upload, paths };
  return {
    name: CONTAINER,
    image: settings.image ?? own.image,
    imagePullPolicy: own.imagePullPolicy,
    command: ["node", ...JOB_NODE_FLAGS, `/app/dist/${PROGRAMS[task.kind]}`],
    env: [
      ...(own.env ?? []),
      ...settings.env,
      // Kubernetes would replace $(NAME) in a spec's text with that variable's value.
      { name: TASK_VARIABLE, value: JSON.stringify(input).replaceAll("$", String.raw`\u0024`) },
    ],
    envFrom: settings.envFrom,
    resources: settings.resources,
    securityContext: {
      runAsUser: own.runAsUser,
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
function mountsOf({ references }: Task): { volume: V1Volume; mount: V1VolumeMount }[] {
  const byPath = new Map(references.map((reference) => [mountPathOf(HOME, reference), reference]));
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

function pullSecretsOf(task: Task, { pullSecrets: own }: Inherited): { name: string }[] {
  const named = task.kind === "unpack" ? task.recipe.resolvedSource.image?.pullSecret : undefined;
  const exists = task.references.some(({ kind, name }) => kind === "Secret" && name === named);
  return [...new Set([...own, exists ? named : undefined])].flatMap((name) => (name ? [{ name }] : []));
}
