// The schema and the rules of OLM v1's ClusterCatalog CRD, restated for tests.
const rules = (pairs) => ({
  "x-kubernetes-validations": Object.entries(pairs).map(([message, rule]) => ({ message, rule })),
});
const object = (properties, required, more) => ({ type: "object", properties, required, ...more });
const text = (maxLength, more) => ({ type: "string", maxLength, ...more });

const IS_DIGEST = "self.matches('@.*:')";
const AFTER_COLON = "size(self.find(':.*$'))";
const LABEL = "[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?";

const ANY_REF = {
  "needs a domain": `self.matches(r'^${LABEL}([.]${LABEL})*(:[0-9]+)?\\b')`,
  "needs a name": "self.matches('/[a-z0-9]')",
  "bad algorithm": `!${IS_DIGEST} || self.matches('@[A-Za-z][A-Za-z0-9]*([-_+.][A-Za-z][A-Za-z0-9]*)*:')`,
  "short digest": `!${IS_DIGEST} || ${AFTER_COLON} > 32`,
  "digest is not hexadecimal": `!${IS_DIGEST} || self.matches(':[0-9A-Fa-f]*$')`,
};
const SPEC_REF = {
  ...ANY_REF,
  "needs a tag or a digest": "self.contains(':')",
  "long tag": `${IS_DIGEST} || ${AFTER_COLON} <= 128`,
  "bad tag": `${IS_DIGEST} || !self.contains(':') || self.matches(r':\\w[\\w.-]*$')`,
};

const source = (image) =>
  object(
    { type: { type: "string", enum: ["Image"] }, image },
    ["type"],
    rules({ "image goes with type Image": "has(self.image) == (self.type == 'Image')" }),
  );

const spec = object(
  {
    availabilityMode: { type: "string", enum: ["Available", "Unavailable"], default: "Available" },
    priority: { type: "integer", format: "int32", default: 0 },
    source: source(
      object(
        { ref: text(1000, rules(SPEC_REF)), pollIntervalMinutes: { type: "integer", minimum: 1 } },
        ["ref"],
        rules({ "a digest is not polled": "!self.ref.matches('@.*:') || !has(self.pollIntervalMinutes)" }),
      ),
    ),
  },
  ["source"],
);

const time = { type: "string", format: "date-time" };
const condition = object(
  {
    type: text(316),
    status: { type: "string", enum: ["True", "False", "Unknown"] },
    reason: text(1024, { pattern: "^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$" }),
    message: text(32_768),
    observedGeneration: { type: "integer", format: "int64", minimum: 0 },
    lastTransitionTime: time,
  },
  ["type", "status", "reason", "message", "lastTransitionTime"],
);

const BASE = { "needs an HTTP URL": "isURL(self) && url(self).getScheme() in ['http', 'https']" };
const status = object({
  conditions: {
    type: "array",
    items: condition,
    "x-kubernetes-list-type": "map",
    "x-kubernetes-list-map-keys": ["type"],
  },
  lastUnpacked: time,
  resolvedSource: source(object({ ref: text(1000, rules({ ...ANY_REF, "needs a digest": IS_DIGEST })) }, ["ref"])),
  urls: object({ base: text(525, rules(BASE)) }, ["base"]),
});

export const CLUSTER_CATALOG_CRD = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "clustercatalogs.olm.operatorframework.io" },
  spec: {
    group: "olm.operatorframework.io",
    scope: "Cluster",
    names: { kind: "ClusterCatalog", plural: "clustercatalogs" },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        subresources: { status: {} },
        schema: { openAPIV3Schema: object({ spec, status }, ["spec"]) },
      },
    ],
  },
};
