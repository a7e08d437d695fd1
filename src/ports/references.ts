import type { Install, ObjectData, ObjectReference } from "../unpack/unpacker.ts";

/** What a Catalog's source may refer to. */
export interface References {
  read(reference: ObjectReference): Promise<ObjectData | undefined>;
  /** Changes when the object's data does. Undefined when there is no such object. */
  version(reference: ObjectReference): Promise<string | undefined>;
  install(): Install;
  /** The variables that every Catalog may use, such as `kube_minor_version`. */
  variables(): Record<string, string>;
  /** Called when any of the above may have changed. */
  onChange(listener: () => void): void;
}
