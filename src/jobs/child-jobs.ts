import { fork } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { constants } from "node:os";
import { join } from "node:path";
import type { Logger } from "pino";
import { type FailureReport, reportOf } from "../api/failure.ts";
import type { Job, JobResult, Jobs } from "../ports/jobs.ts";
import type { References } from "../ports/references.ts";
import { JOB_NODE_FLAGS } from "../runtime/garbage.ts";
import { hashOf } from "../runtime/hash.ts";
import {
  type JobInput,
  mountPathOf,
  PROGRAMS,
  TASK_VARIABLE,
  type Task,
  type TaskPaths,
  type UploadTarget,
} from "../unpack/job/task.ts";
import { failureOfExit } from "./exit.ts";

export interface ChildJobsOptions {
  /** The folder with the Jobs' programs. */
  dist: string;
  scratch: string;
  env: NodeJS.ProcessEnv;
  references: References;
  upload(): UploadTarget;
  log: Logger;
}

interface Child {
  job: Job;
  tokenHash: string;
  stop: AbortController;
  ended: Promise<void>;
}

/** Jobs as child processes. Each gets a token and its references as files, and uploads as a pod does. */
export class ChildJobs implements Jobs {
  readonly #options: ChildJobsOptions;
  readonly #children = new Map<string, Child>();
  readonly #listeners: ((catalogName: string) => void)[] = [];

  constructor(options: ChildJobsOptions) {
    this.#options = options;
  }

  template(): string {
    return "child process";
  }

  list(): Job[] {
    return [...this.#children.values()].map(({ job }) => job);
  }

  async start(task: Task): Promise<void> {
    const name = task.job;
    if (this.#children.has(name)) return;
    const token = randomBytes(32).toString("hex");
    const stop = new AbortController();
    const ended = this.#run(task, token, stop.signal)
      .catch(reportOf)
      .then((failure) => {
        if (!stop.signal.aborted && !this.#children.get(name)?.job.result) this.#update(name, { failure });
      });
    const job = { kind: task.kind, name, catalog: task.catalog, key: task.key };
    this.#children.set(name, { job, tokenHash: hashOf(token), stop, ended });
  }

  async remove({ name }: Job): Promise<void> {
    const child = this.#children.get(name);
    this.#children.delete(name);
    child?.stop.abort();
    await child?.ended;
  }

  async removeAll(): Promise<void> {
    await Promise.all(this.list().map((job) => this.remove(job)));
  }

  async identify(token: string): Promise<Job | "invalid"> {
    const tokenHash = hashOf(token);
    return [...this.#children.values()].find((child) => child.tokenHash === tokenHash)?.job ?? "invalid";
  }

  async note({ name }: Job, result: JobResult): Promise<void> {
    this.#update(name, { result });
  }

  onChange(listener: (catalogName: string) => void): void {
    this.#listeners.push(listener);
  }

  #update(name: string, outcome: Partial<Job>): void {
    const child = this.#children.get(name);
    if (!child) return;
    child.job = { ...child.job, ...outcome };
    for (const listener of this.#listeners) listener(child.job.catalog.name);
  }

  /** Gives what to report should the child have uploaded nothing. */
  async #run(task: Task, token: string, stop: AbortSignal): Promise<FailureReport> {
    const { dist, env, scratch, log } = this.#options;
    // The disk may have been full at the start.
    await mkdir(scratch, { recursive: true, mode: 0o700 });
    const home = await mkdtemp(join(scratch, "job-"));
    try {
      const paths = await this.#furnish(home, task, token);
      stop.throwIfAborted();
      const input: JobInput = { task, upload: this.#options.upload(), paths };
      const child = fork(join(dist, PROGRAMS[task.kind]), {
        env: { ...env, [TASK_VARIABLE]: JSON.stringify(input) },
        execArgv: JOB_NODE_FLAGS,
        stdio: ["ignore", "ignore", "pipe", "ipc"],
      });
      child.stderr?.on("data", (output: Buffer) => log.debug({ catalog: task.catalog.name }, output.toString().trim()));
      stop.addEventListener("abort", () => child.kill());
      await once(child, "exit");
      const code = child.exitCode ?? 128 + constants.signals[child.signalCode ?? "SIGKILL"];
      const message = await readFile(paths.failureFile, "utf8").catch(() => undefined);
      return failureOfExit({ code, message, outOfMemory: false }, "give the controller more");
    } finally {
      await rm(home, { recursive: true, force: true, maxRetries: 3 });
    }
  }

  async #furnish(home: string, task: Task, token: string): Promise<TaskPaths> {
    const paths = {
      references: home,
      tokenFile: join(home, "token"),
      scratch: join(home, "scratch"),
      failureFile: join(home, "failure"),
    };
    await mkdir(paths.scratch);
    await writeFile(paths.tokenFile, token);
    for (const reference of task.references) {
      const data = reference.kind !== "File" && (await this.#options.references.read(reference));
      if (!data) continue;
      const folder = mountPathOf(home, reference);
      await mkdir(folder, { recursive: true });
      for (const [key, value] of data) await writeFile(join(folder, key), value);
    }
    return paths;
  }
}
