// What an install of OLM v1 leaves in a cluster, without its programs.
import { CLUSTER_CATALOG_CRD } from "./olm-crd.ts";

export const OLM_NAMESPACE = "olmv1-system";
export const CATALOGD_HOST = `catalogd-service.${OLM_NAMESPACE}.svc`;
export const OWNER = "catalogd.operatorframework.io/owner";
/** Those of the olm-v1 overlay's Certificate. */
export const CATALOGD_NAMES = [
  `catalog-unpacker.${OLM_NAMESPACE}.svc`,
  "localhost",
  CATALOGD_HOST,
  `${CATALOGD_HOST}.cluster.local`,
];
const CATALOGD_ACCOUNT = "catalogd-controller-manager";
const CATALOGD_LABELS = { "control-plane": "catalogd-controller-manager" };
export const NAME_LABEL = "olm.operatorframework.io/metadata.name";
export const FINALIZER = "olm.operatorframework.io/delete-server-cache";

export const BUT_SERVICE = "--selector=app.kubernetes.io/name!=catalogd";

/** The two applies of docs/olm.md, to be followed by the kustomization's folder. */
export const APPLY_ALL = ["apply", "--server-side", "--force-conflicts", "-k"];
export const APPLY_BUT_SERVICE = APPLY_ALL.toSpliced(1, 0, BUT_SERVICE);

const inNamespace = (kind, name, fields, apiVersion = "v1") => ({
  apiVersion,
  kind,
  metadata: { name, namespace: OLM_NAMESPACE },
  ...fields,
});

/** A resource that takes any fields. */
function looseCrd(group, kind, scope, subresources) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope,
      names: { kind, plural },
      versions: [{ name: "v1", served: true, storage: true, schema, subresources }],
    },
  };
}

/** A ClusterExtension of a package, with `installed` as the version that it runs. */
export const clusterExtension = (name, packageName, { installed, ...catalog } = {}) => ({
  apiVersion: "olm.operatorframework.io/v1",
  kind: "ClusterExtension",
  metadata: { name },
  spec: { namespace: name, source: { sourceType: "Catalog", catalog: { packageName, ...catalog } } },
  ...(installed && { status: { install: { bundle: { name: `${packageName}.v${installed}`, version: installed } } } }),
});

/** A List for `kubectl create`, with this certificate as the one that cert-manager would issue to us. */
export function olmObjects({ ca, cert, key }) {
  const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
  const ports = [
    { name: "https", port: 443, targetPort: 8443 },
    { name: "webhook", port: 9443, targetPort: 9443 },
  ];
  const stringData = { "ca.crt": ca, "tls.crt": cert, "tls.key": key };
  const denyAll = { spec: { podSelector: {}, policyTypes: ["Ingress", "Egress"] } };
  const items = [
    CLUSTER_CATALOG_CRD,
    looseCrd("olm.operatorframework.io", "ClusterExtension", "Cluster"),
    looseCrd("cert-manager.io", "Certificate", "Namespaced", { status: {} }),
    { apiVersion: "v1", kind: "Namespace", metadata: { name: OLM_NAMESPACE, labels } },
    inNamespace("ServiceAccount", CATALOGD_ACCOUNT),
    inNamespace("Service", "catalogd-service", { spec: { selector: CATALOGD_LABELS, ports } }),
    inNamespace("Secret", "catalog-unpacker-olm-tls", { type: "kubernetes.io/tls", stringData }),
    inNamespace("Secret", "catalogd-service-cert-git-version", { stringData: { "ca.crt": ca } }),
    inNamespace("NetworkPolicy", "default-deny-all-traffic", denyAll, "networking.k8s.io/v1"),
  ];
  return { apiVersion: "v1", kind: "List", items };
}

/** A pod with catalogd's account and labels. No scheduler takes it, so it runs nothing. */
export function catalogdPod() {
  const securityContext = {
    runAsNonRoot: true,
    allowPrivilegeEscalation: false,
    capabilities: { drop: ["ALL"] },
    seccompProfile: { type: "RuntimeDefault" },
  };
  const containers = [{ name: "manager", image: "catalogd.invalid/catalogd", securityContext }];
  const spec = { serviceAccountName: CATALOGD_ACCOUNT, schedulerName: "none", containers };
  const pod = inNamespace("Pod", "catalogd", { spec });
  return { ...pod, metadata: { ...pod.metadata, labels: CATALOGD_LABELS } };
}

export const clusterCatalog = (name, image, { metadata, ...spec } = {}) => ({
  apiVersion: "olm.operatorframework.io/v1",
  kind: "ClusterCatalog",
  metadata: { name, ...metadata },
  spec: { source: { type: "Image", image }, ...spec },
});

/** The metadata that catalogd and its webhook give a ClusterCatalog. */
export const catalogdMetadata = (name) => ({ labels: { [NAME_LABEL]: name }, finalizers: [FINALIZER] });

/** The status that catalogd writes once it serves `ref`. */
export function catalogdStatus(name, ref) {
  const time = "2025-01-02T03:04:05Z";
  const common = { status: "True", message: "from catalogd", observedGeneration: 1, lastTransitionTime: time };
  return {
    conditions: [
      { type: "Progressing", reason: "Succeeded", ...common },
      { type: "Serving", reason: "Available", ...common },
    ],
    lastUnpacked: time,
    resolvedSource: { type: "Image", image: { ref } },
    urls: { base: `https://${CATALOGD_HOST}/catalogs/${name}` },
  };
}
