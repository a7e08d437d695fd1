import { configMapsUnpacker } from "./sources/config-maps/unpacker.ts";
import { gitUnpacker } from "./sources/git/unpacker.ts";
import { httpUnpacker } from "./sources/http/unpacker.ts";
import { imageUnpacker } from "./sources/image/unpacker.ts";
import { localUnpacker } from "./sources/local/unpacker.ts";
import { dispatchTo, type Sources } from "./dispatch.ts";

/** Make one for the whole process: the unpackers keep connections, and bound their own work. */
export function createSources(): Sources {
  return dispatchTo({
    image: imageUnpacker(),
    git: gitUnpacker(),
    http: httpUnpacker(),
    configMaps: configMapsUnpacker(),
    local: localUnpacker(),
  });
}
