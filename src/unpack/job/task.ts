import { join } from "node:path";
import type { Recipe } from "../../api/recipe.ts";
import type { WantedBundle } from "../../bundle/inspect/ports.ts";
import type { BundleAccess } from "../bundles/access.ts";
import type { Install, ObjectReference } from "../unpacker.ts";

/** The environment variable that holds a Job's input, as JSON. */
export const TASK_VARIABLE = "CATALOG_UNPACKER_TASK";

/** How a Job reports a disk so full that not even its failure can be written. It is the number of ENOSPC. */
export const DISK_FULL_EXIT_CODE = 28;

/** What a client needs to know that it speaks to the controller. */
export interface ServerIdentity {
  ca: string | undefined;
  servername: string;
}

export interface UploadTarget extends Partial<ServerIdentity> {
  /** The service's base. */
  url: string;
}

export interface TaskPaths {
  /** Under it, each referenced object is a folder with a file for each key. */
  references: string;
  tokenFile: string;
  scratch: string;
  /** Where a failure is reported, as JSON. */
  failureFile: string;
}

/** What one Job is to do, wherever it runs. */
export type Task = UnpackTask | InspectTask;

/** The program of each kind, in `dist`. */
export const PROGRAMS: Record<Task["kind"], string> = { unpack: "job.cjs", inspect: "inspect.cjs" };

export interface UnpackTask extends CommonTask {
  kind: "unpack";
  recipe: Recipe;
  hints: string[];
}

export interface InspectTask extends CommonTask {
  kind: "inspect";
  /** The digest of the revision that names the bundles. */
  revision: string;
  bundles: WantedBundle[];
  access: BundleAccess;
}

interface CommonTask {
  job: string;
  catalog: { name: string; uid: string };
  /** A hash of what it works from, which its Job shows. */
  key: string;
  install: Install;
  runsIn: "job" | "controller";
  /** The objects that it may read, as far as they exist. */
  references: ObjectReference[];
}

/** All that a Job is told. It holds no secret. */
export interface JobInput {
  task: Task;
  upload: UploadTarget;
  paths: TaskPaths;
}

export function mountPathOf(references: string, { kind, name }: ObjectReference): string {
  return join(references, kind.toLowerCase(), name);
}
