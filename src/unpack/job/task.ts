import { join } from "node:path";
import type { ExactSource } from "../../api/source.ts";
import type { PackageFilter } from "../../api/spec.ts";
import type { Install, ObjectReference } from "../unpacker.ts";

/** The environment variable that holds a Job's task, as JSON. */
export const TASK_VARIABLE = "CATALOG_UNPACKER_TASK";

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

/** All that a Job is told. It holds no secret. */
export interface Task {
  catalog: string;
  source: ExactSource;
  filter?: PackageFilter;
  hints: string[];
  install: Install;
  upload: UploadTarget;
  paths: TaskPaths;
}

export function mountPathOf(references: string, { kind, name }: ObjectReference): string {
  return join(references, kind.toLowerCase(), name);
}
