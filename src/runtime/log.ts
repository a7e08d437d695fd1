import { type Logger, type LoggerOptions, pino } from "pino";
import { printableJson, printableLines } from "./printable.ts";

const WARNING_LEVEL = 40;

interface Line {
  level: number;
  msg: string;
  catalog?: string;
  reason?: string;
  cause?: string;
}

/** A log on stderr, as a line of JSON for each entry. */
export function jsonLog(options: LoggerOptions): Logger {
  return pino(options, { write: (line) => void process.stderr.write(printableJson(line)) });
}

/** A log on stderr, as plain lines. */
export function logForPeople(level: string): Logger {
  const write = (line: string): void => {
    const { catalog, reason, msg, cause, level } = JSON.parse(line) as Line;
    const parts = [catalog, level >= WARNING_LEVEL ? reason : undefined, msg, cause];
    process.stderr.write(`${printableLines(parts.filter(Boolean).join(": "))}\n`);
  };
  return pino({ level }, { write });
}
