import { anything, base64, flag, integer, listOf, orBytes, type Shape, struct, text, textByKey } from "./shape.ts";

const properties = listOf(struct({ type: text, value: anything }));

export const packageRecord = struct({
  defaultChannel: text,
  description: text,
  icon: struct({ base64data: base64, mediatype: text }),
  properties,
});

export const channelRecord = struct({
  entries: listOf(struct({ name: text, replaces: text, skips: listOf(text), skipRange: text })),
  properties,
});

export const bundleRecord = struct({
  image: text,
  properties,
  relatedImages: listOf(struct({ name: text, image: text })),
});

export const deprecationsRecord = struct({
  entries: listOf(struct({ reference: struct({ schema: text, name: text }), message: text })),
});

export const packageProperty = struct({ packageName: text, version: text, release: text });
export const requiredPackageProperty = struct({ packageName: text, versionRange: text });
export const gvkProperty = struct({ group: text, version: text, kind: text });
export const objectProperty = struct({ data: orBytes(base64) });

const descriptors = listOf(struct({ path: text, displayName: text, description: text, "x-descriptors": listOf(text) }));
const api = {
  name: text,
  version: text,
  kind: text,
  displayName: text,
  description: text,
  resources: listOf(struct({ name: text, kind: text, version: text })),
  statusDescriptors: descriptors,
  specDescriptors: descriptors,
  actionDescriptors: descriptors,
};
const crds = listOf(struct(api));
const apiServices = listOf(struct({ ...api, group: text, deploymentName: text, containerPort: integer }));
const link = struct({ name: text, url: text });

const csvMetadataProperty = struct({
  annotations: textByKey,
  apiServiceDefinitions: struct({ owned: apiServices, required: apiServices }),
  crdDescriptions: struct({ owned: crds, required: crds }),
  description: text,
  displayName: text,
  installModes: listOf(struct({ type: text, supported: flag })),
  keywords: listOf(text),
  labels: textByKey,
  links: listOf(link),
  maintainers: listOf(struct({ name: text, email: text })),
  maturity: text,
  minKubeVersion: text,
  nativeAPIs: listOf(gvkProperty),
  provider: link,
});

/** The known properties of which only the shape is checked. */
export const PROPERTY_SHAPES: ReadonlyMap<string, Shape<unknown>> = new Map<string, Shape<unknown>>([
  ["olm.package.required", requiredPackageProperty],
  ["olm.gvk", gvkProperty],
  ["olm.gvk.required", gvkProperty],
  ["olm.csv.metadata", csvMetadataProperty],
  ["olm.channel", struct({ channelName: text, priority: integer })],
]);
