import type { Job, Jobs } from "../ports/jobs.ts";
import type { Task } from "../unpack/job/task.ts";

/** Sends each task to the runner that its unpacker asks for. */
export function routeJobs(runners: Record<Task["runsIn"], Jobs>): Jobs {
  const runnerOf = ({ name }: Job): Jobs =>
    runners.controller.list().some((job) => job.name === name) ? runners.controller : runners.job;
  return {
    template: (runsIn) => runners[runsIn].template(runsIn),
    list: () => [...runners.controller.list(), ...runners.job.list()],
    start: (task) => runners[task.runsIn].start(task),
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
