import * as z from "zod";
import {
  caConfigMap,
  clientCertSecret,
  semver,
  directory,
  matches,
  objectName,
  PLACEHOLDER,
  pollInterval,
  type SourceFields,
  withRules,
} from "../fields.ts";
import { HOST, noCredentials, noVariableInHost, PORT } from "./url.ts";

const USER = "[A-Za-z0-9_][A-Za-z0-9_.-]*@";
// No bracket, plain or escaped: git takes what follows "@[" for the SSH host, wherever in the address it stands.
const PATH = String.raw`([^\x00-\x20\x7f?#\\\[%]|%[2-46-9a-fA-F])`;
const URL_FORM = `(https?://|ssh://(${USER})?)${HOST}${PORT}/${PATH}*`;
const SCP_FORM = `${USER}${HOST}:[A-Za-z0-9_/~.{]${PATH}*`;

const repository = withRules(
  z.string().max(1000),
  noCredentials,
  noVariableInHost,
  matches(
    `^(${URL_FORM}|${SCP_FORM})$`,
    "must be like https://git.example/team/catalog.git, ssh://git@git.example/team/catalog.git or git@git.example:team/catalog.git",
  ),
);

const refName = withRules(
  z.string().max(255),
  matches(
    String.raw`^([^-/.\x00-\x20\x7f~^:?*\[\\{}]|${PLACEHOLDER})([^\x00-\x20\x7f~^:?*\[\\{}]|${PLACEHOLDER})*$`,
    "must be the name of a branch or a tag, such as main or v1.2, with no space or wildcard and no dash at its start",
  ),
);

const commit = withRules(
  z.string().max(64),
  matches("^([0-9a-f]{40}|[0-9a-f]{64})$", "must be a whole commit hash: 40 or 64 lower-case hexadecimal digits"),
);

const ref = withRules(
  z.strictObject({
    branch: refName.optional().describe("A branch, whose newest commit is read. It may hold variables."),
    tag: refName.optional().describe("A tag. It may hold variables."),
    commit: commit.optional().describe("A whole commit hash."),
    semver: semver.optional().describe('A range such as "~1.2". The highest tag in it is read.'),
  }),
  {
    message: "must have exactly one of branch, tag, commit and semver",
    cel: "(has(self.branch) ? 1 : 0) + (has(self.tag) ? 1 : 0) + (has(self.commit) ? 1 : 0) + (has(self.semver) ? 1 : 0) == 1",
    holds: (named) => Object.values(named).filter((name) => name !== undefined).length === 1,
  },
);

const fields = z.strictObject({
  repository: repository.describe(
    "The repository, as an https://, http:// or ssh:// URL or as user@host:path. Variables may stand after the host.",
  ),
  ref: ref.describe("What to read: exactly one of branch, tag, commit and semver."),
  directory: directory.optional().describe("The catalog's directory in the repository. When omitted, the whole tree."),
  authSecret: objectName
    .optional()
    .describe(
      "A Secret in the controller's namespace. Over HTTPS it holds username and password, which may be a token; when omitted, no credentials are sent. Over SSH it is required, and holds ssh-privatekey and known_hosts.",
    ),
  caConfigMap: caConfigMap.optional(),
  clientCertSecret: clientCertSecret.optional(),
  pollInterval: pollInterval.optional(),
});

export const gitSource = withRules(fields, {
  message: "pollInterval cannot be used with a commit, which never moves; remove it or use a branch or a tag",
  cel: "!has(self.pollInterval) || !has(self.ref.commit)",
  holds: (git) => git.pollInterval === undefined || git.ref.commit === undefined,
}).describe("A git repository that holds a File-Based Catalog.");

export const exactGit = fields
  .omit({ pollInterval: true })
  .extend({
    ref: z.strictObject({ commit: commit.describe("The commit's hash.") }).describe("What was read."),
    resolvedFrom: z.string().max(300).optional().describe("The branch or tag that led to it, such as refs/heads/main."),
  })
  .describe("A git repository at one commit.");

export const gitFields: SourceFields<GitSource> = {
  variables: { repository: "address", ref: "text", directory: "text" },
  poll: "pollInterval",
};

export type GitSource = z.infer<typeof gitSource>;
export type ExactGit = z.infer<typeof exactGit>;
