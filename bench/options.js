import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { commitOf, RELEASED } from "../scripts/cluster/earlier.js";

/** Each row's module in rows/, the function there, its rounds unless --rounds is given, and what the function takes. */
export const ROWS = {
  "side-by-side": ["side-by-side", "sideBySide", 3],
  "ready-json": ["ready", "large", 21, { format: "json", reach: 3.5 }],
  "ready-yaml": ["ready", "large", 5, { format: "yaml", reach: 5.5 }],
  "unpack-json": ["command", "unpack", 5, { format: "json", reach: 2.2 }],
  "unpack-yaml": ["command", "unpack", 5, { format: "yaml", reach: 3.5 }],
  "ready-small": ["ready", "small", 5],
  all: ["serving", "all", 3],
  metas: ["serving", "metas", 3],
  "tenfold-files": ["scale", "tenfold", 3, { oneFile: false }],
  "tenfold-one-file": ["scale", "tenfold", 3, { oneFile: true }],
  update: ["update", "update", 1],
  filter: ["work", "filter", 5],
  impact: ["work", "impact", 5],
  bundles: ["bundles", "bundles", 3],
  grpc: ["olm-v0", "grpc", 3],
  namespaces: ["olm-v0", "namespaces", 5],
  "long-channel": ["work", "longChannel", 5],
  "stalled-readers": ["serving", "stalledReaders", 1],
  "metas-during-upload": ["serving", "metasDuringUpload", 1],
  "hundred-catalogs": ["scale", "hundredCatalogs", 1],
  "most-files": ["scale", "mostFiles", 1],
  "largest-record": ["scale", "largestRecord", 1],
};

export const USAGE = `Usage: npm run bench -- [--rounds N] [--against COMMIT] [--catalogd PROGRAM] [--opm PROGRAM] [ROW...]
side-by-side compares this checkout with COMMIT, by default the last release, and with a catalogd if you name one.
grpc compares it with an opm, and is left out unless you name one.

Rows, all of them by default:
  ${Object.keys(ROWS).join("\n  ")}`;

export function parseOptions() {
  const options = {
    rounds: { type: "string" },
    against: { type: "string", default: RELEASED },
    catalogd: { type: "string" },
    opm: { type: "string" },
    help: { type: "boolean" },
  };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const unknown = positionals.find((name) => !Object.hasOwn(ROWS, name));
  if (unknown) throw new Error(`There is no row named ${unknown}\n\n${USAGE}`);
  if (!/^[1-9]\d*$/.test(values.rounds ?? "1")) throw new Error("--rounds takes a whole number from 1 up");
  const names =
    positionals.length > 0 ? positionals : Object.keys(ROWS).filter((name) => values.opm || name !== "grpc");
  if (names.includes("grpc") && !values.opm) throw new Error("grpc needs --opm");
  const against = commitOf(values.against);
  if (!against && names.includes("side-by-side")) throw new Error(`This clone has no commit ${String(values.against)}`);
  const [catalogd, opm] = [values.catalogd, values.opm].map((it) => it && resolve(process.env.INIT_CWD ?? ".", it));
  return { help: values.help, names, against, catalogd, opm, rounds: values.rounds && Number(values.rounds) };
}
