import { Failure, type FailureReason } from "../../../api/failure.ts";
import { credentialsLeftBehind, credentialsRefused } from "../auth-secret.ts";
import { GitError } from "./process.ts";
import type { Remote } from "./workspace.ts";

const REFUSED = /Authentication failed|could not read (Username|Password)|returned error: 40[13]/;
const KEY_REFUSED = /Permission denied \(|Too many authentication failures/;

/** Git's own words hold ports, times and temporary paths, so each known cause gets a sentence that stays the same. */
function knownCauses({ repository, authSecret }: Remote): [RegExp, FailureReason, string][] {
  const knownHosts = authSecret
    ? `known_hosts in Secret "${authSecret}"`
    : "known_hosts in a Secret that authSecret names";
  const unreachable = (cause: string): string =>
    `cannot reach ${repository}: ${cause}; check the address and the network`;
  return [
    [
      /No space left on device|Disk quota exceeded/,
      "StorageFull",
      `no room on disk to fetch ${repository}; give the Job more`,
    ],
    [
      /No user exists for uid/,
      "InvalidConfiguration",
      "ssh cannot run as a user with no passwd entry; install libnss-wrapper",
    ],
    [/ssh: (command )?not found/, "InvalidConfiguration", "the ssh program is not on PATH; install it"],
    [
      /HOST IDENTIFICATION HAS CHANGED/,
      "UntrustedCertificate",
      `the host key of ${repository} is not the known one; if it was really replaced, update ${knownHosts}`,
    ],
    [
      /Host key verification failed/,
      "UntrustedCertificate",
      `the host key of ${repository} is unknown; add it to ${knownHosts}`,
    ],
    [
      /certificate verif|SSL certificate problem|certificate subject name/i,
      "UntrustedCertificate",
      `the certificate of ${repository} is not trusted, has expired or is for another host; if its CA is private, name that in caConfigMap`,
    ],
    [
      /Load key "identity"/,
      "Unauthorized",
      `ssh-privatekey in Secret "${authSecret}" is not a private key that ssh can read; replace it with one that has no passphrase`,
    ],
    [
      /repository .*not found|does not appear to be a git repository|could not be found|returned error: 404/i,
      "NotFound",
      `${repository} does not exist, or is hidden from these credentials; check the address and authSecret`,
    ],
    [
      /is this a git repository|dumb http transport|unable to update url base|protocol error: bad line/i,
      "InvalidSource",
      `${repository} does not answer as a git server, and may be a web or login page; use the address that git clone takes`,
    ],
    [
      /Protocol "\w+" (not supported|is disabled)/,
      "InvalidSource",
      `${repository} redirects to a less safe protocol; use an address that does not`,
    ],
    [/Could not resolve (host|proxy)/, "SourceUnavailable", unreachable("a host name is unknown")],
    [
      /Failed to connect|Couldn't connect|connect to host/,
      "SourceUnavailable",
      unreachable("no connection could be made"),
    ],
  ];
}

export function explainGitError(error: unknown, remote: Remote): unknown {
  if (!(error instanceof GitError)) return error;
  const { repository } = remote;
  const failure = (reason: FailureReason, message: string): Failure =>
    new Failure(reason, message, { retry: "withBackoff", cause: error });

  if (error.stalled || /too slow|timed out/.test(error.stderr)) {
    return failure("SourceUnavailable", `${repository} stopped answering; check the server and the network`);
  }
  const known = knownCauses(remote).find(([pattern]) => pattern.test(error.stderr));
  if (known) return failure(known[1], known[2]);
  if (remote.authSecret && KEY_REFUSED.test(error.stderr)) {
    const fix = "give its public key access, and see that it has no passphrase";
    return failure("Unauthorized", `${repository} refused the key in Secret "${remote.authSecret}"; ${fix}`);
  }
  // The helper always answers for the repository's own origin.
  if (remote.authSecret && /could not read Username/.test(error.stderr)) return credentialsLeftBehind(repository);
  if (REFUSED.test(error.stderr) || KEY_REFUSED.test(error.stderr)) return credentialsRefused(repository, remote);
  return failure("SourceUnavailable", `git could not read ${repository}: ${verdictOf(error.stderr)}; check the server`);
}

function verdictOf(stderr: string): string {
  const status = /returned error: (\d{3})/.exec(stderr)?.[1];
  if (status) return `it answered with status ${status}`;
  const fatal = /^fatal: (?:unable to access '[^']*': )?(.{1,200})/m.exec(stderr)?.[1];
  return fatal?.replace(/\b\d+\b/g, "N").replace(/\.$/, "") ?? "git gave no reason";
}
