import { Failure } from "../../../api/failure.ts";
import type { ExactImage, ImageSource } from "../../../api/sources/image.ts";
import { requireSignature } from "../../../registry/cosign.ts";
import { readImage } from "../../../registry/image.ts";
import { parseReference } from "../../../registry/reference.ts";
import type { Remote } from "../../../registry/remote.ts";
import { Sessions } from "../../../registry/sessions.ts";
import { highestTag } from "../../highest-tag.ts";
import { trustReferences } from "../trust.ts";
import type { Entry } from "../../../fbc/pipeline/entry.ts";
import type { Context, UnpackContext, Unpacker } from "../../unpacker.ts";
import { connect } from "./connect.ts";
import { imageEntries } from "./entries.ts";
import { pullSecretReferences } from "./logins.ts";
import { publicKeyReferences, readPublicKey } from "./public-key.ts";

/** Keep one for as long as the process lives: it remembers tokens, which makes an unchanged poll one request. */
export function imageUnpacker(): Unpacker<ImageSource, ExactImage> {
  const sessions = new Sessions();
  return {
    runsIn: "job",
    references: (source, install) => [
      ...pullSecretReferences(source.pullSecret, install),
      ...trustReferences(source, install),
      ...publicKeyReferences(source).map((reference) => ({ ...reference, isPublicKey: true })),
      ...(install.registries ? [install.registries] : []),
    ],
    resolve: (spec, _previous, context) => resolve(spec, sessions, context),
    identity: ({ ref, directory, publicKeyDigest }) => ({ ref, directory, publicKeyDigest }),
    describe: ({ ref }) => ref,
    entries: (exact, context) => entries(exact, sessions, context),
  };
}

async function resolve(spec: ImageSource, sessions: Sessions, context: Context): Promise<ExactImage> {
  const { pollInterval: _, semver, ...source } = spec;
  const key = await readPublicKey(source, context);
  const tag = semver && (await chooseTag(source, semver, sessions, context));
  const remote = await connect(tag ? { ...source, ref: `${source.ref}:${tag}` } : source, sessions, context);
  const digest = await remote.first((repository, version) => repository.digestOf(version));
  const ref = `${parseReference(source.ref).written}@${digest}`;
  return {
    ...source,
    ref,
    withLogin: remote.hasLogin,
    ...(tag && { tag }),
    ...(key && { publicKeyDigest: key.digest }),
  };
}

async function chooseTag(source: ExactImage, range: string, sessions: Sessions, context: Context): Promise<string> {
  const remote = await connect(source, sessions, context);
  return remote.first(async (repository) => highestTag(await repository.tags(), range, source.ref));
}

async function* entries(exact: ExactImage, sessions: Sessions, outer: UnpackContext): AsyncGenerator<Entry> {
  // Ends a download that is still running when the reader gives up.
  const finished = new AbortController();
  const context = { ...outer, signal: AbortSignal.any([outer.signal, finished.signal]) };
  try {
    const { ref, directory } = exact;
    const digest = parseReference(ref).version;
    const remote = await connect(exact, sessions, context);
    const image = await remote.first((repository) => readImage(repository, digest));
    await verify(exact, remote, context);
    yield* imageEntries(
      { ...image, ref, directory, open: (layer) => remote.first((repository) => repository.openBlob(layer)) },
      context,
    );
  } finally {
    finished.abort();
  }
}

async function verify(exact: ExactImage, remote: Remote, context: Context): Promise<void> {
  const key = await readPublicKey(exact, context);
  if (!key) return;
  // The outcome is recorded under the resolved key, so no other may stand in for it.
  if (key.digest !== exact.publicKeyDigest) {
    const message = `the key in ${key.source} has changed since ${exact.ref} was resolved; the new key is tried next`;
    throw new Failure("SourceChanged", message, { retry: "withBackoff" });
  }
  await remote.first((repository) => requireSignature(repository, parseReference(exact.ref).version, key));
}
