import type { IndexEntry, StoredRevision } from "./stored-revision.ts";

/** An empty value matches any record. */
export interface RecordQuery {
  schema: string;
  package: string;
  name: string;
}

/** Finds the records of a revision that match a query. */
export class RecordIndex {
  readonly #bySchema = new Map<string, IndexEntry[]>();
  readonly #byPackage = new Map<string, IndexEntry[]>();
  readonly #byName = new Map<string, IndexEntry[]>();
  size = 0;

  static async load(revision: StoredRevision): Promise<RecordIndex> {
    const index = new RecordIndex();
    for await (const entry of revision.index()) {
      add(index.#bySchema, entry.schema, entry);
      add(index.#byPackage, entry.package, entry);
      add(index.#byName, entry.name, entry);
      index.size++;
    }
    return index;
  }

  /** The query must have at least one value. */
  find({ schema, package: packageName, name }: RecordQuery): IndexEntry[] {
    const candidates = name
      ? this.#byName.get(name)
      : packageName
        ? this.#byPackage.get(packageName)
        : this.#bySchema.get(schema);
    return (candidates ?? []).filter(
      // As in catalogd, no query matches a record that has no schema.
      (entry) =>
        (schema ? entry.schema === schema : entry.schema !== "") && (!packageName || entry.package === packageName),
    );
  }

  /** A package's own record has no `package` field, so one query cannot give it together with the rest. */
  findPackage(name: string): IndexEntry[] {
    const entries = new Set([
      ...this.find({ schema: "olm.package", package: "", name }),
      ...this.find({ schema: "", package: name, name: "" }),
    ]);
    return [...entries].sort((a, b) => a.offset - b.offset);
  }
}

function add(map: Map<string, IndexEntry[]>, key: string, entry: IndexEntry): void {
  const entries = map.get(key);
  if (entries) entries.push(entry);
  else map.set(key, [entry]);
}
