import type { Cluster } from "../client/cluster.ts";
import { repeat } from "../client/repeat.ts";

const CHECK_EVERY_MS = 60_000;

/** The cluster's version as variables. No event announces an upgrade, so it is asked for every minute. */
export function followVersion(cluster: Cluster, onChange: (variables: Record<string, string>) => void): Promise<void> {
  let known: string | undefined;
  return new Promise((resolve) => {
    repeat(
      { what: "read the cluster's version", everyMs: CHECK_EVERY_MS, log: cluster.log, signal: cluster.signal },
      async () => {
        const { major, minor } = await cluster.api.get<{ major: string; minor: string }>("/version");
        // Managed clusters report a minor version such as "34+".
        const variables = {
          kube_major_version: major.replace(/\D/g, ""),
          kube_minor_version: minor.replace(/\D/g, ""),
        };
        if (known !== `${major}.${minor}`) onChange(variables);
        known = `${major}.${minor}`;
        resolve();
      },
    );
  });
}
