import { GLOBAL_PULL_SECRET_COPY } from "../../../api/reference.ts";
import { firstFew } from "../../../runtime/wording.ts";
import { type DockerConfig, parseDockerConfig } from "../../../registry/docker-config.ts";
import { describeKey, matchingKeys } from "../../../registry/keys.ts";
import type { Login } from "../../../registry/login.ts";
import type { RepositoryName } from "../../../registry/reference.ts";
import { type Context, describeReference, type Install, type ObjectReference } from "../../unpacker.ts";

const CONFIG_KEYS = [".dockerconfigjson", ".dockercfg"];
const MAX_LISTED_HOSTS = 10;
const NOT_COPIED =
  "has not been copied from --global-pull-secret: either there is no such Secret, or the controller's service account needs a Role to list and watch it, which its log tells";

/** What a Secret or file holds, or why it is of no use. That stops no pull which works without it. */
export type Keyring = { reference: ObjectReference } & ({ config: DockerConfig } | { problem: string });

export interface Logins {
  logins: Login[];
  /** The end of the message for a refusal, given what became of each login. */
  explainRefusal: (reasons: string[]) => string;
}

export function pullSecretReferences(pullSecret: string | undefined, install: Install): ObjectReference[] {
  if (pullSecret === undefined) return install.pullSecrets;
  const others = install.pullSecrets.filter(({ kind, name }) => kind !== "Secret" || name !== pullSecret);
  return [{ kind: "Secret", name: pullSecret }, ...others];
}

export async function readKeyring(reference: ObjectReference, context: Context): Promise<Keyring> {
  const data = await context.read(reference);
  if (!data) return { reference, problem: reference.name === GLOBAL_PULL_SECRET_COPY ? NOT_COPIED : "does not exist" };
  const bytes = (reference.kind === "File" ? ["content"] : CONFIG_KEYS).map((key) => data.get(key)).find(Boolean);
  if (!bytes) return { reference, problem: `has no key ${CONFIG_KEYS.join(" or ")}` };
  const config = parseDockerConfig(bytes);
  return config ? { reference, config } : { reference, problem: 'is malformed: it must be JSON like {"auths": {…}}' };
}

/** The logins for one repository in the order to try them: each keyring's, and then the install's helpers. */
export function loginsFor(name: RepositoryName, keyrings: Keyring[], install: Install): Logins {
  const offers = keyrings.map((keyring) => ({ keyring, logins: loginsIn(keyring, name) }));
  const logins = [...offers.flatMap((offer) => offer.logins), ...helpersFor(name, install.credentialHelpers)];
  const problems = offers
    .filter((offer) => offer.logins.length === 0)
    .map(({ keyring }) => `${describeReference(keyring.reference)} ${problemOf(keyring, name)}`);
  const advice =
    logins.length > 0
      ? "correct the credentials, or check the repository's name"
      : "no credentials were sent, and a node's own are not used; give some with pullSecret or --auth-file";
  return { logins, explainRefusal: (reasons) => [...reasons, ...problems, advice].join("; ") };
}

function loginsIn(keyring: Keyring, name: RepositoryName): Login[] {
  if (!("config" in keyring)) return [];
  const { auths, credHelpers, credsStore } = keyring.config;
  const source = describeReference(keyring.reference);
  const stored = matchingKeys(auths, name).flatMap(({ credential }) => (credential ? [{ source, credential }] : []));
  // Writing a Secret must not be a way to run programs.
  if (keyring.reference.kind !== "File") return stored;
  const helpers = helpersFor(name, credHelpers);
  return [...helpers, ...stored, ...(credsStore && helpers.length === 0 ? [{ helper: credsStore }] : [])];
}

function helpersFor(name: RepositoryName, helpers: Record<string, string>): Login[] {
  const items = Object.entries(helpers).map(([key, helper]) => ({ key, helper }));
  return matchingKeys(items, name).map(({ helper }) => ({ helper }));
}

function problemOf(keyring: Keyring, name: RepositoryName): string {
  if ("problem" in keyring) return keyring.problem;
  const { auths, credHelpers, credsStore } = keyring.config;
  if (credsStore || helpersFor(name, credHelpers).length > 0) {
    return "names a credential helper, and only the install's helpers are run";
  }
  if (matchingKeys(auths, name).length > 0) {
    return `is malformed: its entry for ${name.host} needs a username and password, or both in auth as base64`;
  }
  const hosts = [...new Set(auths.map(({ key }) => describeKey(key)))].sort();
  if (hosts.length === 0) return "holds no credentials";
  return `has no entry that matches, only ${firstFew(hosts, MAX_LISTED_HOSTS)}`;
}
