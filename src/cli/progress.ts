import { countOf } from "../runtime/wording.ts";
import type { Progress } from "../fbc/pipeline/intake.ts";

const REDRAW_MS = 100;
const CLEAR_LINE = "\r\x1b[K";

/** One line on a terminal that is drawn over and then wiped. Anywhere else it prints nothing. */
export function showProgress(stream: NodeJS.WriteStream): { update: (progress: Progress) => void; end: () => void } {
  let latest: Progress = { files: 0, bytes: 0 };
  const draw = (): void => {
    stream.write(`${CLEAR_LINE}Reading: ${countOf(latest.files, "file")}, ${(latest.bytes / 1e6).toFixed(1)} MB`);
  };
  const timer = stream.isTTY ? setInterval(draw, REDRAW_MS) : undefined;
  return {
    update(progress) {
      latest = progress;
    },
    end() {
      clearInterval(timer);
      if (timer) stream.write(CLEAR_LINE);
    },
  };
}
