// OLM v0's objects, and a stand-in that makes its calls with a real gRPC client.
import { Client, connectivityState, credentials, Metadata } from "@grpc/grpc-js";
import { PROTOCOL } from "../../src/grpc/messages.ts";
import { REFLECTION_PATHS } from "../../src/grpc/reflection.ts";

export const V0 = "/apis/operators.coreos.com/v1alpha1";
const apiVersion = "operators.coreos.com/v1alpha1";
const same = (bytes) => bytes;

export const subscription = (namespace, name, { installed, waiting, ...spec } = {}) => ({
  apiVersion,
  kind: "Subscription",
  metadata: { name, namespace },
  spec: { name, source: "main", sourceNamespace: "olm", channel: "stable", ...spec },
  ...(installed && {
    status: { installedCSV: `${name}.v${installed}`, currentCSV: `${name}.v${waiting ?? installed}` },
  }),
});

/** As OLM installs that bundle record. */
export const csvOf = (namespace, { name, properties }) => ({
  apiVersion,
  kind: "ClusterServiceVersion",
  metadata: { name, namespace, annotations: { "operatorframework.io/properties": JSON.stringify({ properties }) } },
  spec: { version: properties.find(({ type }) => type === "olm.package").value.version },
  status: { phase: "Succeeded" },
});

/** A Subscription and its CSV. */
export const installed = (namespace, records, name, version, spec) => [
  subscription(namespace, name, { installed: version, ...spec }),
  csvOf(
    namespace,
    records.find((it) => it.schema === "olm.bundle" && it.name === `${name}.v${version}`),
  ),
];

export const catalogSource = (name, spec, metadata) => ({
  apiVersion,
  kind: "CatalogSource",
  metadata: { name, namespace: "olm", ...metadata },
  spec: { sourceType: "grpc", ...spec },
});

export const operatorGroup = (namespace, spec = {}) => ({
  apiVersion: "operators.coreos.com/v1",
  kind: "OperatorGroup",
  metadata: { name: "group", namespace },
  spec,
});

/** Gives the records with one more property on a bundle. */
export const withProperty = (records, bundle, type, value) =>
  records.map((it) => (it.name === bundle ? { ...it, properties: [...it.properties, { type, value }] } : it));

export const requiring = (records, bundle, packageName, versionRange) =>
  withProperty(records, bundle, "olm.package.required", { packageName, versionRange });

/** A List for `kubectl create`: OLM's namespace, and its resources, which here take any fields. */
export function v0Objects() {
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  const crds = ["Subscription", "ClusterServiceVersion", "CatalogSource", "OperatorGroup"].map((kind) => ({
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${kind.toLowerCase()}s.operators.coreos.com` },
    spec: {
      group: "operators.coreos.com",
      scope: "Namespaced",
      names: { kind, plural: `${kind.toLowerCase()}s` },
      versions: [{ name: kind === "OperatorGroup" ? "v1" : "v1alpha1", served: true, storage: true, schema }],
    },
  }));
  return {
    apiVersion: "v1",
    kind: "List",
    items: [...crds, { apiVersion: "v1", kind: "Namespace", metadata: { name: "olm" } }],
  };
}

export function connect(address, authority) {
  const options = { "grpc.use_local_subchannel_pool": 1, "grpc.enable_http_proxy": 0, "grpc.enable_retries": 0 };
  const client = new Client(address, credentials.createInsecure(), {
    ...options,
    ...(authority && { "grpc.default_authority": authority }),
  });

  /** Gives the replies as bytes. `method` is `SERVICE/NAME`, or a name in `api.Registry`. */
  async function raw(method, request = {}, headers = {}) {
    const [service, name] = method.includes("/") ? method.split("/") : ["api.Registry", method];
    const type = PROTOCOL.lookupService(service).resolveAll().methods[name]?.resolvedRequestType;
    const metadata = new Metadata();
    for (const [key, value] of Object.entries(headers)) metadata.set(key, value);
    const bytes = Buffer.from(type?.encode(request).finish() ?? []);
    return client.makeServerStreamRequest(`/${service}/${name}`, same, same, bytes, metadata).toArray();
  }

  async function call(method, ...rest) {
    const [service, name] = method.includes("/") ? method.split("/") : ["api.Registry", method];
    const type = PROTOCOL.lookupService(service).resolveAll().methods[name]?.resolvedResponseType;
    return (await raw(method, ...rest)).map((bytes) => type.toObject(type.decode(bytes), { enums: String }));
  }

  return {
    raw,
    call,
    close: () => client.close(),
    /** Each question is one field of a reflection request, by its number. Gives the replies as text. */
    async reflect(questions) {
      const stream = client.makeBidiStreamRequest(REFLECTION_PATHS[0], same, same);
      for (const [field, text] of questions) {
        stream.write(Buffer.from([8 * field + 2, text.length, ...Buffer.from(text)]));
      }
      return (await stream.end().toArray()).map(String);
    },
    /** Whether the server has sent it away since its last call, upon which OLM drops its snapshot. */
    isSentAway: () => client.getChannel().getConnectivityState(false) === connectivityState.IDLE,

    /** As catalog-operator takes one: each package's head, and all bundles. */
    async snapshot() {
      const bundles = await call("ListBundles");
      const heads = [];
      for (const name of new Set(bundles.map(({ packageName }) => packageName))) {
        heads.push((await call("GetPackage", { name }))[0].channels[0].csvName);
      }
      return { heads, bundles: bundles.map(({ csvName }) => csvName) };
    },
  };
}
