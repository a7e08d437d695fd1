import type { CoreV1Event, V1Job, V1OwnerReference, V1Pod } from "@kubernetes/client-node";
import * as z from "zod";
import { Failure, reportOf } from "../../api/failure.ts";
import { hints, revisionSummary } from "../../api/status.ts";
import type { Job, JobResult, Jobs } from "../../ports/jobs.ts";
import { hashOf } from "../../runtime/hash.ts";
import type { Task, UploadTarget } from "../../unpack/job/task.ts";
import { reviewToken } from "../adapters/tokens.ts";
import { ApiError, ignoring } from "../client/api.ts";
import type { Cluster } from "../client/cluster.ts";
import type { Watch } from "../client/watch.ts";
import {
  CATALOG_UID_LABEL,
  type JobTemplate,
  jobManifest,
  KEY_ANNOTATION,
  KIND_LABEL,
  RESULT_ANNOTATION,
} from "./manifest.ts";
import type { JobSettings } from "./settings.ts";
import { failureOfCreate, SCALE_UP_REASONS, troubleOf } from "./state.ts";

const uploadNote = z.object({ result: z.object({ revision: revisionSummary, hints }), uploadedAt: z.number() });

export interface ClusterJobsOptions {
  cluster: Cluster;
  pods: Watch<V1Pod>;
  inherited: JobTemplate["inherited"];
  settings(): JobSettings | Failure;
  upload(): UploadTarget;
}

export class ClusterJobs implements Jobs {
  readonly #options: ClusterJobsOptions;
  readonly #path: string;
  readonly #jobs: Watch<V1Job>;
  readonly #events: Watch<CoreV1Event>[];
  /** Jobs that could not be made. They are listed as failed until the reconciler has noted that and moved on. */
  readonly #refused = new Map<string, Job>();
  readonly #listeners: ((catalogName: string) => void)[] = [];
  readonly #views = new WeakMap<V1Job, Job>();

  constructor(options: ClusterJobsOptions) {
    const { cluster, pods } = options;
    this.#options = options;
    this.#path = cluster.path("jobs", "/apis/batch/v1");
    this.#jobs = cluster.watch<V1Job>(this.#path, { labelSelector: CATALOG_UID_LABEL });
    this.#events = ["type=Warning", ...SCALE_UP_REASONS.map((reason) => `reason=${reason}`)].map((fieldSelector) =>
      cluster.watch<CoreV1Event>(cluster.path("events"), { fieldSelector }),
    );
    const jobOfPod = (pod: V1Pod | undefined): V1Job | undefined => this.#jobs.get(ownerOf(pod, "Job")?.name ?? "");
    this.#jobs.onChange((job) => this.#changed(job));
    pods.onChange((pod) => this.#changed(jobOfPod(pod)));
    for (const events of this.#events) {
      events.onChange(({ involvedObject: { kind, name = "" } }) => {
        this.#changed(kind === "Job" ? this.#jobs.get(name) : jobOfPod(pods.get(name)));
      });
    }
  }

  template(): string {
    const template = this.#template();
    return hashOf(template instanceof Failure ? template.message : template);
  }

  list(): Job[] {
    const live = this.#jobs.list().filter((job) => !job.metadata?.deletionTimestamp);
    return [...live.flatMap((job) => this.#view(job) ?? []), ...this.#refused.values()];
  }

  async start(task: Task): Promise<void> {
    const template = this.#template();
    if (template instanceof Failure) return this.#refuse(task, template);
    try {
      const manifest = jobManifest(task, template);
      const job = await this.#options.cluster.api.create<V1Job>(this.#path, manifest).catch(ignoring("AlreadyExists"));
      if (job) this.#jobs.put(job);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      this.#refuse(task, failureOfCreate(error, task.job, Date.now()));
    }
  }

  async remove({ name }: Job): Promise<void> {
    if (this.#refused.delete(name)) return;
    // The default would orphan the pod.
    await this.#options.cluster.api.delete(`${this.#path}/${name}`, { propagationPolicy: "Background" });
  }

  /** Reads the pod and the Job from the API server, since the watches may lag behind a quick pod or a deletion. */
  async identify(token: string): Promise<Job | "stranger" | "invalid"> {
    const { cluster } = this.#options;
    const user = await reviewToken(cluster.api, token);
    if (!user) return "invalid";
    const [podName, podUid] = ["name", "uid"].map(
      (part) => user.extra?.[`authentication.kubernetes.io/pod-${part}`]?.[0],
    );
    if (!podName || !podUid) return "stranger";
    const pod = await cluster.api.get<V1Pod>(`${cluster.path("pods")}/${podName}`).catch(ignoring("NotFound"));
    const owner = pod?.metadata?.uid === podUid ? ownerOf(pod, "Job") : undefined;
    const job = owner && (await cluster.api.get<V1Job>(`${this.#path}/${owner.name}`).catch(ignoring("NotFound")));
    const isLive = job && job.metadata?.uid === owner.uid && !job.metadata.deletionTimestamp;
    return (isLive && this.#view(job)) || "stranger";
  }

  async note({ name }: Job, result: JobResult): Promise<void> {
    const note = JSON.stringify({ result, uploadedAt: Date.now() });
    const patch = { metadata: { annotations: { [RESULT_ANNOTATION]: note } } };
    this.#jobs.put(await this.#options.cluster.api.merge<V1Job>(`${this.#path}/${name}`, patch));
  }

  onChange(listener: (catalogName: string) => void): void {
    this.#listeners.push(listener);
  }

  #template(): JobTemplate | Failure {
    const settings = this.#options.settings();
    if (settings instanceof Failure) return settings;
    return { inherited: this.#options.inherited, settings, upload: this.#options.upload() };
  }

  #refuse({ kind, job: name, catalog, key }: Task, failure: Failure): void {
    this.#refused.set(name, { kind, name, catalog, key, failure: reportOf(failure) });
    for (const listener of this.#listeners) listener(catalog.name);
  }

  #changed(job: V1Job | undefined): void {
    const catalog = ownerOf(job, "Catalog");
    if (!job || !catalog) return;
    this.#views.delete(job);
    for (const listener of this.#listeners) listener(catalog.name);
  }

  #view(job: V1Job): Job | undefined {
    const known = this.#views.get(job);
    const owner = ownerOf(job, "Catalog");
    if (known || !owner) return known;
    const { name = "", labels = {}, annotations = {} } = job.metadata ?? {};
    const view = {
      kind: labels[KIND_LABEL] ?? "unpack",
      name,
      catalog: { name: owner.name, uid: owner.uid },
      key: annotations[KEY_ANNOTATION] ?? "",
      ...(noteOf(annotations[RESULT_ANNOTATION]) ?? this.#trouble(job)),
    };
    this.#views.set(job, view);
    return view;
  }

  #trouble(job: V1Job): Pick<Job, "failure" | "obstacle" | "awaitsNode"> {
    const pods = this.#options.pods.list().filter((pod) => ownerOf(pod, "Job")?.uid === job.metadata?.uid);
    const events = this.#events.flatMap((watch) => watch.list());
    const { patientUntil = 0, awaitsNode, ...trouble } = troubleOf(job, pods, events);
    const waitMs = patientUntil - Date.now();
    if (waitMs <= 0) return trouble;
    setTimeout(() => this.#changed(job), waitMs).unref();
    return { awaitsNode };
  }
}

function ownerOf(object: V1Pod | V1Job | undefined, kind: string): V1OwnerReference | undefined {
  return object?.metadata?.ownerReferences?.find((owner) => owner.kind === kind && owner.controller);
}

function noteOf(annotation: string | undefined): z.infer<typeof uploadNote> | undefined {
  try {
    return annotation === undefined ? undefined : uploadNote.parse(JSON.parse(annotation));
  } catch {
    return undefined;
  }
}
