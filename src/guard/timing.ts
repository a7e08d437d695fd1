// When an update may go: `minimumAge` and `windows`.
import { Cron } from "croner";
import { messageOf } from "../api/failure.ts";
import { durationMs } from "../api/fields.ts";
import type { CatalogSpec } from "../api/spec.ts";
import { type Revision, wholeSeconds } from "../api/status.ts";
import type { Hold } from "./policy.ts";

type Publish = CatalogSpec["publish"];

export function ripeAt({ storedAt }: Revision, { minimumAge = "" }: Publish, now: number): number {
  const stored = storedAt ? Date.parse(storedAt) : now;
  // To the second, as a status gives it.
  return minimumAge ? Math.ceil(stored / 1000) * 1000 + durationMs(minimumAge) : 0;
}

/** The first moment from `time` on that lies in a window, or why that cannot be told. */
export function nextOpening({ windows = [] }: Publish, time: number): number | { fault: string } {
  const openings: number[] = [];
  for (const [index, { schedule, duration, timeZone = "UTC" }] of windows.entries()) {
    try {
      const start = new Cron(schedule, { timezone: timeZone, mode: "5-part" }).nextRun(
        new Date(time - durationMs(duration)),
      );
      if (!start) throw new Error("it never comes");
      openings.push(Math.max(time, start.getTime()));
    } catch (error) {
      const why = isTimeZone(timeZone) ? messageOf(error).replace(/^CronPattern: /, "") : "there is no such time zone";
      return { fault: `spec.publish.windows[${index}] is not valid (${why}); correct it` };
    }
  }
  return openings.length > 0 ? Math.min(...openings) : time;
}

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone }));
  } catch {
    return false;
  }
}

/** What a revision that may be published still waits for. An approval skips its age, and perhaps the window. */
export function waitOf(revision: Revision, publish: Publish, isApproved: boolean, now: number): Hold | undefined {
  const { digest } = revision;
  const { decision } = publish;
  if (isApproved && decision?.digest === digest && decision.skipWindows) return undefined;
  const ripe = isApproved ? now : Math.max(now, ripeAt(revision, publish, now));
  const opening = nextOpening(publish, ripe);
  if (typeof opening !== "number")
    return { reason: "InvalidWindow", message: `revision ${digest} is held because ${opening.fault}` };
  if (opening <= now) return undefined;
  const until = wholeSeconds(opening);
  if (ripe <= now) {
    const message = `revision ${digest} waits for the window that opens at ${until}; "kubectl catalog approve --now" does not`;
    return { reason: "AwaitingWindow", message, until };
  }
  const what = `is ${publish.minimumAge} old${publish.windows?.length ? " and a window is open" : ""}`;
  return { reason: "Soaking", message: `revision ${digest} waits until ${until}, when it ${what}`, until };
}
