import type { CoreV1Event, V1ContainerStatus, V1Job, V1Pod } from "@kubernetes/client-node";
import { Failure, type FailureReason, type FailureReport, reportOf } from "../../api/failure.ts";
import { failureOfExit } from "../../jobs/exit.ts";
import type { Job } from "../../ports/jobs.ts";
import type { ApiError } from "../client/errors.ts";
import { CONTAINER } from "./manifest.ts";
import { JOB_SETTINGS } from "./settings.ts";

const SETTINGS = `ConfigMap "${JOB_SETTINGS.configMap}"`;
const PULL_ERRORS = new Set(["ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull"]);
const START_ERRORS = new Set(["CreateContainerConfigError", "CreateContainerError", "RunContainerError"]);
/** An autoscaler looks every ten seconds, and the pod of a Job that has uploaded keeps its room for some more. */
const PATIENCE_FOR_ROOM_MS = 20_000;
/** As long as the cluster autoscaler itself waits for a node. */
const PATIENCE_FOR_NODE_MS = 15 * 60_000;
/** After the end of a pod's grace period. */
const PATIENCE_FOR_DELETION_MS = 30_000;
const EVICTIONS_THAT_FAIL = 3;

/** The Events by which the cluster autoscaler and Karpenter say that they add a node for a pod. */
export const SCALE_UP_REASONS = ["TriggeredScaleUp", "Nominated"];

export interface Trouble extends Pick<Job, "failure" | "obstacle" | "awaitsNode"> {
  /** Until this time, the trouble is an ordinary wait. */
  patientUntil?: number;
}

/** Why a Job with no result has ended or cannot run. Each cause shows in a place of its own. */
export function troubleOf(job: V1Job, pods: V1Pod[], events: CoreV1Event[]): Trouble {
  const live = pods.filter((pod) => !pod.metadata?.deletionTimestamp && !isDisrupted(pod));
  const failure = failureOf(job, live) ?? repeatedEviction(pods);
  if (failure) return { failure };
  const [pod] = live;
  if (!pod) return deadNodeTrouble(pods) ?? { obstacle: refusalOf(job, pods, events) };
  return schedulingTrouble(job, pod, events) ?? { obstacle: podObstacle(job, pod, events) };
}

/** Why the API server did not create a Job. */
export function failureOfCreate(error: ApiError, jobName: string, now: number): Failure {
  const why = withoutNames(error.message, jobName);
  const retry = "withBackoff";
  if (!error.isTransient && error.reason !== "Conflict") {
    return new Failure("JobRefused", `the cluster refuses the Job: ${why}`, { retry });
  }
  const notBefore = error.retryAfterMs > 0 ? new Date(now + error.retryAfterMs).toISOString() : undefined;
  return new Failure("ApiUnavailable", `the API server cannot create the Job for now: ${why}`, { retry, notBefore });
}

/** Kubernetes' own words, less the names that differ from one try to the next. */
function withoutNames(message: string | undefined, jobName: string | undefined): string {
  return (message ?? "")
    .replace(/^Error creating: /, "")
    .replace(new RegExp(` ?"?${jobName?.slice(0, 58)}[a-z0-9-]*"?`, "g"), "")
    .replace(/ ?"?[0-9a-f]{64}"?/g, "")
    .replace(/[.\s]+$/, "");
}

function failureOf(job: V1Job, pods: V1Pod[]): FailureReport | undefined {
  const ended = job.status?.conditions?.find(({ type, status }) => status === "True" && type !== "Suspended");
  if (ended?.reason === "DeadlineExceeded") {
    const seconds = job.spec?.activeDeadlineSeconds;
    return report(
      "DeadlineExceeded",
      `the Job did not end within ${seconds} seconds; raise activeDeadlineSeconds in ${SETTINGS}`,
    );
  }
  // A pod that was evicted and replaced may have left a failed twin, so every pod must have ended.
  const failures = pods.map((pod) => podFailure(job, pod));
  if (pods.length > 0 && failures.every((failure) => failure !== undefined)) return failures[0];
  // The Job's condition can arrive before the status of its pod, which says more.
  return ended && pods.every(hasEnded)
    ? report("JobFailed", "the Job's pod ended or was deleted before it uploaded a result")
    : undefined;
}

/** The Job controller would go on replacing the pod, even when it is the Job itself that fills the node. */
function repeatedEviction(pods: V1Pod[]): FailureReport | undefined {
  const evicted = pods.filter(({ status }) => status?.reason === "Evicted");
  if (evicted.length < EVICTIONS_THAT_FAIL) return undefined;
  // What follows the first sentence holds amounts, which differ from one try to the next.
  const [why] = (evicted[0]?.status?.message ?? "").split(/\.(?: |$)/);
  return report("JobFailed", `the Job's pod is evicted again and again: ${why}; make room, or fix ${SETTINGS}`);
}

function podFailure(job: V1Job, pod: V1Pod): FailureReport | undefined {
  const terminated = ownContainer(pod)?.state?.terminated;
  if (pod.status?.phase === "Failed" && pod.status.reason) {
    return report(
      "JobFailed",
      `the node stopped the Job's pod: ${withoutNames(pod.status.message, job.metadata?.name)}`,
    );
  }
  if (!terminated || terminated.exitCode === 0) return undefined;
  const exit = {
    code: terminated.exitCode,
    message: terminated.message,
    outOfMemory: terminated.reason === "OOMKilled",
  };
  if (terminated.reason === "StartError") {
    const why = withoutNames(terminated.message, job.metadata?.name);
    if (!/oom|memory/i.test(why)) return report("JobFailed", `the Job's container cannot start: ${why}`);
    exit.outOfMemory = true;
  }
  return failureOfExit(exit, `raise resources.limits.memory in ${SETTINGS}`);
}

/** Only its kubelet can end a deleted pod, and the Job controller replaces none that has not ended. */
function deadNodeTrouble(pods: V1Pod[]): Trouble | undefined {
  const stuck = pods.find((pod) => pod.metadata?.deletionTimestamp && !hasEnded(pod));
  return (
    stuck && {
      failure: report(
        "JobFailed",
        `node ${stuck.spec?.nodeName}, which ran the Job, does not answer; a new Job follows`,
      ),
      patientUntil: timeOf(stuck.metadata?.deletionTimestamp) + PATIENCE_FOR_DELETION_MS,
    }
  );
}

function hasEnded({ status }: V1Pod): boolean {
  return status?.phase === "Succeeded" || status?.phase === "Failed";
}

function schedulingTrouble(job: V1Job, pod: V1Pod, events: CoreV1Event[]): Trouble | undefined {
  const scheduled = pod.status?.conditions?.find(({ type }) => type === "PodScheduled");
  if (scheduled?.reason !== "Unschedulable") return undefined;
  const message = scheduled.message?.replace(/ (no new claims to deallocate|preemption:).*/s, "");
  const why = withoutNames(message, job.metadata?.name);
  const awaitsNode = SCALE_UP_REASONS.some((reason) => newest(events, pod.metadata?.uid, reason));
  return {
    awaitsNode,
    obstacle: report("Unschedulable", `no node can run the Job's pod: ${why}; make room, or fix ${SETTINGS}`),
    patientUntil: timeOf(scheduled.lastTransitionTime) + (awaitsNode ? PATIENCE_FOR_NODE_MS : PATIENCE_FOR_ROOM_MS),
  };
}

function podObstacle(job: V1Job, pod: V1Pod, events: CoreV1Event[]): FailureReport | undefined {
  const words = (message: string | undefined): string => withoutNames(message, job.metadata?.name);
  const containers = [...(pod.status?.initContainerStatuses ?? []), ...(pod.status?.containerStatuses ?? [])];
  for (const { state, image } of containers) {
    const { reason = "", message } = state?.waiting ?? {};
    if (PULL_ERRORS.has(reason)) {
      const fix = "check that it exists and that the controller's pod has a pull secret for it";
      return report("ImagePullFailed", `the node cannot pull the Job's image ${image}; ${fix}`);
    }
    if (START_ERRORS.has(reason)) return report("JobFailed", `the Job's container cannot start: ${words(message)}`);
  }
  if (pod.status?.phase !== "Pending") return undefined;
  const mount = newest(events, pod.metadata?.uid, "FailedMount");
  if (mount) return report("MountFailed", `the Job's pod cannot mount a volume: ${words(mount.message)}`);
  const sandbox = newest(events, pod.metadata?.uid, "FailedCreatePodSandBox");
  return sandbox && report("JobFailed", `the node cannot start the Job's pod: ${words(sandbox.message)}`);
}

/** A quota or an admission policy that refuses the pod leaves nothing but an Event. */
function refusalOf(job: V1Job, pods: V1Pod[], events: CoreV1Event[]): FailureReport | undefined {
  if (job.spec?.suspend) return report("JobRefused", "something has suspended the Job; let it run");
  const event = newest(events, job.metadata?.uid, "FailedCreate");
  const hadPodSince = pods.some(({ metadata }) => timeOf(metadata?.creationTimestamp) >= timeOf(event?.lastTimestamp));
  if (!event || hadPodSince) return undefined;
  const why = withoutNames(event.message, job.metadata?.name);
  return report("JobRefused", `the cluster refuses the Job's pod: ${why}; lift the limit, or fix ${SETTINGS}`);
}

function newest(events: CoreV1Event[], uid: string | undefined, reason: string): CoreV1Event | undefined {
  return events
    .filter((event) => event.involvedObject.uid === uid && event.reason === reason)
    .sort((a, b) => timeOf(b.lastTimestamp) - timeOf(a.lastTimestamp))[0];
}

function ownContainer(pod: V1Pod): V1ContainerStatus | undefined {
  return pod.status?.containerStatuses?.find(({ name }) => name === CONTAINER);
}

/** The Job controller replaces such a pod without counting it as a failure. */
function isDisrupted(pod: V1Pod): boolean {
  return pod.status?.conditions?.some(({ type, status }) => type === "DisruptionTarget" && status === "True") ?? false;
}

function timeOf(time: Date | string | undefined): number {
  return new Date(time ?? 0).getTime();
}

function report(reason: FailureReason, message: string): FailureReport {
  return reportOf(new Failure(reason, message, { retry: "withBackoff" }));
}
