import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";

/** The cores that this process may keep busy. Node 20 counts the machine's, whatever the container's limit. */
export function usableCpus(cgroup = "/sys/fs/cgroup"): number {
  const limit =
    read(`${cgroup}/cpu.max`) ?? `${read(`${cgroup}/cpu/cpu.cfs_quota_us`)} ${read(`${cgroup}/cpu/cpu.cfs_period_us`)}`;
  const [quota = 0, period = 0] = limit.split(" ").map(Number);
  return Math.min(availableParallelism(), quota > 0 && period > 0 ? Math.ceil(quota / period) : Infinity);
}

function read(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8").trim();
  } catch {
    return undefined;
  }
}
