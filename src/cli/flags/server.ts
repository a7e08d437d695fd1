import { type Command, InvalidArgumentError, Option } from "commander";
import type { ListenAddress } from "../../main/listen-address.ts";
import { addLimitFlags, parseCount } from "./limits.ts";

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

export function parseAddress(text: string): ListenAddress {
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]*)):(\d+)$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65_535)
    throw new InvalidArgumentError("Give HOST:PORT or :PORT, as in 127.0.0.1:8080.");
  return { host: bracketed ?? (plain || undefined), port: Number(port) };
}
