import { rm } from "node:fs/promises";
import { Failure } from "../../../api/failure.ts";
import type { ExactGit } from "../../../api/sources/git.ts";
import { GitError, gitText, type Workspace } from "./process.ts";

const FETCH = ["fetch", "--progress", "--no-tags", "--recurse-submodules=no", "--stdin"];
const UNADVERTISED = /does not allow request for unadvertised object/;
const ABSENT = /not our ref|couldn't find remote ref|no such remote ref/;

/** Fetches one commit with no history and, where the server can, no file outside the directory. Gives that directory's tree. */
export async function fetchTree(workspace: Workspace, exact: ExactGit, stallMs: number): Promise<string> {
  try {
    return await fetchByHash(workspace, exact, stallMs);
  } catch (error) {
    if (said(error, ABSENT)) throw commitGone(exact);
    if (!said(error, UNADVERTISED)) throw error;
    return await fetchAdvertised(workspace, exact, stallMs);
  }
}

async function fetchByHash(workspace: Workspace, exact: ExactGit, stallMs: number): Promise<string> {
  const filter = exact.directory === undefined ? [] : ["--filter=blob:none"];
  await startRepository(workspace, exact);
  await gitText(workspace, [...FETCH, "--depth=1", ...filter, "origin"], { input: `${exact.ref.commit}\n`, stallMs });
  const tree = await treeOf(workspace, exact);

  const objects = await gitText(workspace, ["rev-list", "--objects", "--no-object-names", "--missing=print", tree]);
  const input = objects.match(/(?<=^\?)\w+\n/gm)?.join("");
  if (input) {
    const noNegotiation = ["-c", "fetch.negotiationAlgorithm=noop"];
    await gitText(workspace, [...noNegotiation, ...FETCH, "--no-write-fetch-head", ...filter, "origin"], {
      input,
      stallMs,
    });
  }
  return tree;
}

/** A server on git's first protocol, as most plain sshd setups are, hands out only what a branch or a tag points at. */
async function fetchAdvertised(workspace: Workspace, exact: ExactGit, stallMs: number): Promise<string> {
  const { resolvedFrom, ref } = exact;
  const [depth, input] = resolvedFrom
    ? [["--depth=1"], `${resolvedFrom}\n`]
    : [[], "+refs/heads/*:refs/heads/*\n+refs/tags/*:refs/tags/*\n"];
  await startRepository(workspace, exact);
  await gitText(workspace, [...FETCH, ...depth, "origin"], { input, stallMs }).catch((error: unknown) => {
    throw said(error, ABSENT) ? commitGone(exact) : error;
  });
  if ((await typeOf(workspace, `${ref.commit}^{commit}`)) !== "commit") throw commitGone(exact);
  return await treeOf(workspace, exact);
}

async function startRepository(workspace: Workspace, { ref }: ExactGit): Promise<void> {
  await rm(`${workspace.directory}/repository`, { recursive: true, force: true });
  const format = ref.commit.length === 64 ? "sha256" : "sha1";
  await gitText(workspace, ["init", "--quiet", "--bare", "--template=", `--object-format=${format}`]);
}

async function treeOf(workspace: Workspace, { repository, ref, directory = "" }: ExactGit): Promise<string> {
  const parts = directory.split("/").filter((part) => part !== "" && part !== ".");
  if (parts.length === 0) return `${ref.commit}^{tree}`;
  const listing = await gitText(workspace, ["--literal-pathspecs", "ls-tree", "-z", ref.commit, "--", parts.join("/")]);
  const tree = /^040000 tree (\w+)\t/.exec(listing)?.[1];
  if (tree) return tree;
  const message = `commit ${ref.commit} of ${repository} has no directory "${directory}"; name one that it has, not a link or a submodule`;
  throw new Failure("NotFound", message, { retry: "onChange" });
}

async function typeOf(workspace: Workspace, name: string): Promise<string> {
  return (await gitText(workspace, ["cat-file", "--batch-check=%(objecttype)"], { input: `${name}\n` })).trim();
}

function said(error: unknown, pattern: RegExp): boolean {
  return error instanceof GitError && pattern.test(error.stderr);
}

function commitGone({ repository, ref, resolvedFrom }: ExactGit): Failure {
  const options = { retry: "withBackoff" } as const;
  return resolvedFrom
    ? new Failure(
        "SourceChanged",
        `${resolvedFrom} of ${repository} has left commit ${ref.commit}; it will be resolved again`,
        options,
      )
    : new Failure("NotFound", `${repository} has no commit ${ref.commit}; push it, or name another`, options);
}
