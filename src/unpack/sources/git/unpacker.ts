import { highestTag } from "../../highest-tag.ts";
import { Failure } from "../../../api/failure.ts";
import type { ExactGit, GitSource } from "../../../api/sources/git.ts";
import { accessReferences } from "../auth-secret.ts";
import { HostLimiter } from "../host-limiter.ts";
import type { Context, Unpacker } from "../../unpacker.ts";
import { explainGitError } from "./errors.ts";
import { fetchTree } from "./fetch.ts";
import { gitText } from "./process.ts";
import { treeEntries } from "./tree.ts";
import { openWorkspace, removeWorkspace } from "./workspace.ts";

/** Each resolve is two or three processes inside the controller's memory limit. */
const RESOLVES = { total: 6, perHost: 3 };

export function gitUnpacker({ resolveStallMs = 30_000, fetchStallMs = 120_000 } = {}): Unpacker<GitSource, ExactGit> {
  const limiter = new HostLimiter(RESOLVES);
  return {
    runsIn: "job",
    references: accessReferences,

    async resolve(spec, _previous, context) {
      const { pollInterval: _, ref, ...access } = spec;
      if (ref.commit) return { ...access, ref: { commit: ref.commit } };
      const find = (): Promise<Tip> => findTip(spec, context, resolveStallMs);
      const { commit, name } = await limiter.take(hostOf(spec.repository), context.signal, find);
      return { ...access, ref: { commit }, resolvedFrom: name };
    },

    identity: ({ repository, ref, directory }) => ({ repository, commit: ref.commit, directory }),
    describe: ({ repository, ref }) => `${repository} at ${ref.commit}`,

    async *entries(exact, context) {
      const workspace = await openWorkspace(exact, context);
      try {
        yield* treeEntries(workspace, await fetchTree(workspace, exact, fetchStallMs));
      } catch (error) {
        throw explainGitError(error, exact);
      } finally {
        await removeWorkspace(workspace);
      }
    },
  };
}

interface Tip {
  name: string;
  commit: string;
}

/** A manifest names a branch or a tag. A command line may name both, for whichever exists, or neither, for HEAD. */
async function findTip(spec: GitSource, context: Context, stallMs: number): Promise<Tip> {
  const { branch, tag, semver } = spec.ref;
  const names = [branch && `refs/heads/${branch}`, tag && `refs/tags/${tag}`].filter((name) => name !== undefined);
  if (names.length === 0 && !semver) names.push("HEAD");
  // These spare the server from listing every pull request.
  const kinds = [branch && "--heads", (tag ?? semver) && "--tags"].filter((kind) => kind !== undefined);
  const patterns = names.flatMap((name) => [`${name}^{}`, name]);

  const workspace = await openWorkspace(spec, context);
  const listing = await gitText(workspace, ["ls-remote", ...kinds, "origin", ...patterns], { stallMs })
    .catch((error: unknown) => Promise.reject(explainGitError(error, spec)))
    .finally(() => removeWorkspace(workspace));

  const commits = new Map([...listing.matchAll(/^(\w+)\t(.+)$/gm)].map(([, commit, name]) => [name, commit]));
  const tags = listing.match(/(?<=\trefs\/tags\/)[^^\n]+$/gm) ?? [];
  if (semver) names.push(`refs/tags/${highestTag(tags, semver, spec.repository)}`);
  for (const name of names) {
    // An annotated tag is listed twice, and its commit is the one with the suffix.
    const commit = commits.get(`${name}^{}`) ?? commits.get(name);
    if (commit) return { name, commit };
  }
  const wanted = [branch && `branch "${branch}"`, tag && `tag "${tag}"`].filter(Boolean).join(" or ");
  const message = `${spec.repository} has no ${wanted || "default branch"}; push it, or name another`;
  throw new Failure("NotFound", message, { retry: "withBackoff" });
}

function hostOf(repository: string): string {
  return /^[a-z]+:\/\/[^/]*|^[^:]*/.exec(repository)?.[0] ?? repository;
}
