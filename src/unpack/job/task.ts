import { join } from "node:path";
import type { Recipe } from "../../api/recipe.ts";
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
export interface Task {
  kind: "unpack";
  job: string;
  catalog: { name: string; uid: string };
  recipe: Recipe;
  hints: string[];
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
