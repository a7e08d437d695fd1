import type { Logger } from "pino";
import type { Limits } from "../fbc/limits.ts";
import type { Entry } from "../fbc/pipeline/entry.ts";

/** A Secret or ConfigMap in the controller's namespace or, from a command line, a file. */
export interface ObjectReference {
  kind: "Secret" | "ConfigMap" | "File";
  name: string;
  /** Set for a Secret that decides which content is accepted, and so is no mere credential. */
  isPublicKey?: boolean;
}

/** An object's values by key. A File has the one key `content`. */
export type ObjectData = ReadonlyMap<string, Buffer>;

/** What the install, or a command line, adds to every source. It is JSON, holds no secret, and is handed to Jobs. */
export interface Install {
  /** Tried in order, after a Catalog's own pull secret. */
  pullSecrets: ObjectReference[];
  /** From a host pattern to the NAME of a `docker-credential-NAME` on PATH. */
  credentialHelpers: Record<string, string>;
  /** PEM certificates, trusted beside the system's roots. */
  authorities: ObjectReference[];
  /** From a command line: the file of a client certificate, and that of its key if it has one of its own. */
  clientCertificate?: ObjectReference[];
  /** A registries.conf: a File, or a ConfigMap with one under each key. */
  registries?: ObjectReference;
  limits: Limits;
}

export interface Context {
  install: Install;
  /** The proxy variables, PATH and the like. */
  env: NodeJS.ProcessEnv;
  /** Reads one of the unpacker's `references`. Undefined when it does not exist. */
  read(reference: ObjectReference): Promise<ObjectData | undefined>;
  /** A directory for temporary files, shared with others: make your own folder in it, and remove that. */
  scratch: string;
  log: Logger;
  signal: AbortSignal;
}

export interface UnpackContext extends Context {
  /** Short facts about the source that save work on an update. It holds the last Job's; what it holds at the end is kept. */
  hints: Set<string>;
}

/** One type of source. `Exact` is JSON and holds no secret. Every expected error is a Failure. */
export interface Unpacker<Spec, Exact> {
  /** "controller" is a child process in the controller's pod. */
  runsIn: "job" | "controller";
  /** Everything that `resolve` and `entries` may read, the install's included. It is watched, and mounted into the Job. */
  references(source: Spec | Exact, install: Install): ObjectReference[];
  /** Pins the spec to what the source holds now, as cheaply as the protocol allows. */
  resolve(spec: Spec, previous: Exact | undefined, context: Context): Promise<Exact>;
  /** The part of an exact source that shapes its content, as JSON: not credentials, CAs or cache validators. */
  identity(exact: Exact): unknown;
  /** An exact source in a few words, for messages. */
  describe(exact: Exact): string;
  /** Fails with NotFound or SourceChanged when the source no longer has this content. */
  entries(exact: Exact, context: UnpackContext): AsyncIterable<Entry>;
}

export function describeReference({ kind, name }: ObjectReference): string {
  return kind === "File" ? `file ${name}` : `${kind} "${name}"`;
}

/** Whether it only opens the way to the content. Cloud helpers replace such a Secret every few minutes. */
export function isCredential(reference: ObjectReference, { pullSecrets }: Install): boolean {
  if (reference.kind === "Secret") return !reference.isPublicKey;
  return pullSecrets.some((secret) => referenceKey(secret) === referenceKey(reference));
}

export function referenceKey({ kind, name }: ObjectReference): string {
  return `${kind}/${name}`;
}
