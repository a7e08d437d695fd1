import type { Cluster } from "../client/cluster.ts";
import { repeat } from "../client/repeat.ts";

const CHECK_EVERY_MS = 60_000;
/** An hour's worth, which outlasts the upgrade of a control plane. */
export const CHECKS_BEFORE_GOING_BACK = 60;

type Variables = { kube_major_version: string; kube_minor_version: string };

/** The cluster's version as variables. No event announces an upgrade, so it is asked for every minute. */
export function followVersion(cluster: Cluster, onChange: (variables: Variables) => void): Promise<void> {
  const note = settling(onChange);
  return new Promise((resolve) => {
    repeat(
      { what: "read the cluster's version", everyMs: CHECK_EVERY_MS, log: cluster.log, signal: cluster.signal },
      async () => {
        note(await cluster.api.get<{ major: string; minor: string }>("/version"));
        resolve();
      },
    );
  });
}

/** During an upgrade, API servers of two versions answer. The higher counts, until it has long stopped answering. */
export function settling(onChange: (variables: Variables) => void): (answer: { major: string; minor: string }) => void {
  let known = -1;
  let lowerInARow = 0;
  return (answer) => {
    // Managed clusters report a minor version such as "34+".
    const [major, minor] = [answer.major.replace(/\D/g, ""), answer.minor.replace(/\D/g, "")];
    const version = Number(major) * 1000 + Number(minor);
    lowerInARow = version < known ? lowerInARow + 1 : 0;
    if (version <= known && lowerInARow < CHECKS_BEFORE_GOING_BACK) return;
    known = version;
    lowerInARow = 0;
    onChange({ kube_major_version: major, kube_minor_version: minor });
  };
}
