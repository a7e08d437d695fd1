import { isIPv6 } from "node:net";
import { type Command, InvalidArgumentError, Option } from "commander";
import { addLimitFlags, parseCount } from "./limits.ts";

export interface ListenAddress {
  /** Undefined for every address of the machine. */
  host: string | undefined;
  port: number;
}

export interface ServerFlags {
  listen: ListenAddress;
  maxJobs: number;
  logLevel: string;
}

/** The flags that `controller` and `serve` share. */
export function addServerFlags(command: Command, listen: string): Command {
  command
    .addOption(addressOption("--listen <address>", "where readers and Jobs connect", listen))
    .option("--max-jobs <count>", "how many Catalogs may be unpacked at once", parseCount, 4)
    .addOption(
      new Option("--log-level <level>", "the least that is logged")
        .choices(["debug", "info", "warn", "error"])
        .default("info"),
    );
  return addLimitFlags(command);
}

export function addressOption(flags: string, description: string, fallback: string): Option {
  return new Option(flags, description).argParser(parseAddress).default(parseAddress(fallback), fallback);
}

/** How this machine reaches a server that listens at the address. */
export function localAuthority({ host, port }: ListenAddress): string {
  const reachable = host === undefined || host === "0.0.0.0" || host === "::" ? "127.0.0.1" : host;
  return `${isIPv6(reachable) ? `[${reachable}]` : reachable}:${port}`;
}

function parseAddress(text: string): ListenAddress {
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]*)):(\d+)$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65_535)
    throw new InvalidArgumentError("Give HOST:PORT or :PORT, as in 127.0.0.1:8080.");
  return { host: bracketed ?? (plain || undefined), port: Number(port) };
}
