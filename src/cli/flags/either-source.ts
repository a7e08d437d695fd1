import type { Command } from "commander";
import { addCatalogFlags, sourceOnlyOptions } from "./catalog.ts";
import { readerOptions, refuseOptions } from "./remote.ts";

/** For a command that reads either a SOURCE or a served catalog. Each refuses the other's flags. */
export function addSourceOrReaderFlags(
  command: Command,
  source: { name: string; isGiven(): boolean },
  ...served: string[]
): Command {
  for (const option of readerOptions()) command.addOption(option);
  command.hook("preAction", () => {
    if (!source.isGiven()) return refuseOptions(command, sourceOnlyOptions(), `needs ${source.name}`);
    const own = command.options.filter(({ long = "" }) => served.includes(long));
    refuseOptions(command, [...readerOptions(), ...own], `cannot be used with ${source.name}`);
  });
  return addCatalogFlags(command);
}
