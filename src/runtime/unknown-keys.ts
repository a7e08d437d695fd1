import { distance } from "fastest-levenshtein";

/** The keys that an object may have. `true` takes any value, and a list has the keys of its items. */
export interface Keys {
  readonly [key: string]: Keys | true;
}

export type KeyPath = readonly (string | number)[];

/** Whoever read the file can turn `path` into a line. */
export class FieldFault extends Error {
  readonly path: KeyPath;

  constructor(message: string, path: KeyPath) {
    super(message);
    this.path = path;
  }
}

/** Keys whose values are not looked into. */
export function keysOf(...names: string[]): Keys {
  return Object.fromEntries(names.map((name) => [name, true]));
}

/** Throws at the first key that `keys` lacks, and says what to write. `subject` names the value, as `Catalog "a"` does. */
export function refuseUnknownKeys(subject: string, value: unknown, keys: Keys): void {
  const visit = (inner: unknown, known: Keys | true, path: KeyPath): void => {
    if (known === true || typeof inner !== "object" || inner === null) return;
    if (Array.isArray(inner)) return inner.forEach((item, index) => visit(item, known, [...path, index]));
    for (const [key, field] of Object.entries(inner)) {
      const below = Object.hasOwn(known, key) ? known[key] : undefined;
      if (!below) throw unknownKey(subject, [...path, key], keys);
      visit(field, below, [...path, key]);
    }
  };
  visit(value, keys, []);
}

export function unknownKey(subject: string, path: KeyPath, keys: Keys): FieldFault {
  const [key, above] = [String(path.at(-1)), path.slice(0, -1)];
  const siblings = above.reduce<Keys>((known, step) => {
    const below = typeof step === "number" ? known : known[step];
    return typeof below === "object" ? below : {};
  }, keys);
  const where = above.length > 0 ? ` in ${above.join(".")}` : "";
  return new FieldFault(`${subject} has no field ${JSON.stringify(key)}${where}; ${fixFor(key, siblings, keys)}`, path);
}

/** The name that a slip of the hand most likely stood for, if any is that close. */
export function nearestName(written: string, names: readonly string[]): string | undefined {
  const slips = (name: string): number => distance(written.toLowerCase(), name.toLowerCase());
  return names.filter((name) => slips(name) <= 2).sort((a, b) => slips(a) - slips(b))[0];
}

function fixFor(key: string, siblings: Keys, all: Keys): string {
  const names = Object.keys(siblings);
  const [home] = placesOf(key, all);
  const isPart = (name: string): boolean => !home && (name.startsWith(key) || key.startsWith(name));
  const meant = nearestName(key, names) ?? names.find(isPart);
  if (meant) return `write ${meant}`;
  return home ? `it belongs at ${home}` : `the fields there are ${names.join(", ")}`;
}

function placesOf(key: string, keys: Keys): string[] {
  return Object.entries(keys).flatMap(([name, below]) => {
    if (name === key) return name;
    return below === true ? [] : placesOf(key, below).map((place) => `${name}.${place}`);
  });
}
