const REDRAW_MS = 100;
const CLEAR_LINE = "\r\x1b[K";

/** One line on a terminal that is drawn over and then wiped. Anywhere else it prints nothing. */
export function showProgress(stream: NodeJS.WriteStream, line: () => string): { end: () => void } {
  const timer = stream.isTTY ? setInterval(() => stream.write(CLEAR_LINE + line()), REDRAW_MS) : undefined;
  return {
    end() {
      clearInterval(timer);
      if (timer) stream.write(CLEAR_LINE);
    },
  };
}
