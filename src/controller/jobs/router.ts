import type { Job, JobOrder, Jobs } from "../ports.ts";

/** Sends each order to the runner that its unpacker asks for. */
export function routeJobs(runners: Record<JobOrder["runsIn"], Jobs>): Jobs {
  const runnerOf = ({ name }: Job): Jobs =>
    runners.controller.list().some((job) => job.name === name) ? runners.controller : runners.job;
  return {
    nameOf: (order) => runners[order.runsIn].nameOf(order),
    list: () => [...runners.controller.list(), ...runners.job.list()],
    start: (order) => runners[order.runsIn].start(order),
    remove: (job) => runnerOf(job).remove(job),
    note: (job, result) => runnerOf(job).note(job, result),
    async identify(token) {
      const child = await runners.controller.identify(token);
      return child === "invalid" ? runners.job.identify(token) : child;
    },
    onChange(listener) {
      runners.controller.onChange(listener);
      runners.job.onChange(listener);
    },
  };
}
