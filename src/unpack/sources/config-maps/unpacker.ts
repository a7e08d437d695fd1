import { createHash } from "node:crypto";
import { Readable } from "node:stream";
import { Failure, invalidSource } from "../../../api/failure.ts";
import type { ConfigMapsSource, ExactConfigMaps } from "../../../api/sources/config-maps.ts";
import { firstFew } from "../../../runtime/wording.ts";
import type { Context, ObjectData, Unpacker } from "../../unpacker.ts";

const NAMES_SHOWN = 5;

export function configMapsUnpacker(): Unpacker<ConfigMapsSource, ExactConfigMaps> {
  return {
    runsIn: "controller",
    references: (maps) => [...new Set(maps.map(({ name }) => name))].map((name) => ({ kind: "ConfigMap", name })),

    async resolve(maps, _previous, context) {
      const exact: ExactConfigMaps = [];
      const owners = new Map<string, string>();
      for (const map of maps) {
        const data = await readConfigMap(map.name, context);
        for (const key of data.keys()) claim(owners, pathOf(map.path, key), map.name);
        exact.push({ ...map, digest: digestOf(data) });
      }
      refuseFilesBelowFiles(owners);
      return exact;
    },

    identity: (maps) => maps.map(({ path, digest }) => ({ path, digest })),
    describe: (maps) =>
      `ConfigMap${maps.length > 1 ? "s" : ""} ${firstFew(
        maps.map(({ name }) => `"${name}"`),
        NAMES_SHOWN,
      )}`,

    async *entries(maps, context) {
      for (const { name, path, digest } of maps) {
        const data = await readConfigMap(name, context);
        if (digestOf(data) !== digest) {
          const message = `ConfigMap "${name}" has been edited since it was resolved; it will be resolved again`;
          throw new Failure("SourceChanged", message, { retry: "withBackoff" });
        }
        for (const [key, value] of data) yield { kind: "file", path: pathOf(path, key), content: Readable.from(value) };
      }
    },
  };
}

async function readConfigMap(name: string, context: Context): Promise<ObjectData> {
  context.signal.throwIfAborted();
  const data = await context.read({ kind: "ConfigMap", name });
  if (data) return data;
  const message = `ConfigMap "${name}" does not exist in the controller's namespace; create it`;
  throw new Failure("NotFound", message, { retry: "onChange" });
}

function digestOf(data: ObjectData): string {
  const hash = createHash("sha256");
  for (const [key, value] of [...data].toSorted(([a], [b]) => (a < b ? -1 : 1))) {
    hash.update(`${key}\0${value.length}\0`).update(value);
  }
  return `sha256:${hash.digest("hex")}`;
}

function pathOf(directory: string | undefined, key: string): string {
  // The API server refuses such a key, but a manifest that `serve` reads has not been through it.
  if (/\/|^\.{0,2}$/.test(key)) throw invalidSource(`the ConfigMap key "${key}" is not a file's name; rename it`);
  return [...(directory ?? "").split("/").filter((part) => part !== "" && part !== "."), key].join("/");
}

function claim(owners: Map<string, string>, path: string, name: string): void {
  const owner = owners.get(path);
  if (owner) throw invalidSource(`ConfigMaps "${owner}" and "${name}" both hold ${path}; give them different paths`);
  owners.set(path, name);
}

function refuseFilesBelowFiles(owners: Map<string, string>): void {
  for (const [path, name] of owners) {
    for (const { index } of path.matchAll(/\//g)) {
      const parent = path.slice(0, index);
      const owner = owners.get(parent);
      if (!owner) continue;
      throw invalidSource(
        `${parent} is a file of ConfigMap "${owner}" and a directory for ConfigMap "${name}"; change the path`,
      );
    }
  }
}
