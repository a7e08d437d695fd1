# Stands in for OLM v1's catalogd: in its namespace and behind its Service.
# List it after other components, so that their objects move to that namespace too.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
namespace: olmv1-system
resources:
  - service.yaml
components:
  - ../../parts/olm
  # olmv1-system denies all traffic that no policy allows.
  - ../../parts/no-network-policy
  - ../network-policy
patches:
  # The namespace is OLM's, and must outlive this install.
  - patch: |
      $patch: delete
      apiVersion: v1
      kind: Namespace
      metadata: {name: catalog-system}
  - target: { kind: "(Cluster)?RoleBinding", name: catalog-unpacker-olm-v0 }
    patch: |
      - {op: replace, path: /subjects/0/namespace, value: olmv1-system}
  - target: { kind: Certificate, name: catalog-unpacker }
    patch: |
      - op: replace
        path: /spec/dnsNames
        value:
          - catalog-unpacker.olmv1-system.svc
          - catalogd-service.olmv1-system.svc
          - catalogd-service.olmv1-system.svc.cluster.local
          - localhost
  - target: { kind: ClusterRole, name: catalog-unpacker }
    patch: |
      - op: add
        path: /rules/-
        value: {apiGroups: [catalogd.operatorframework.io], resources: [catalogs], verbs: [create, update, delete]}
      - op: add
        path: /rules/-
        value: {apiGroups: [olm.operatorframework.io], resources: [clustercatalogs/status], verbs: [update]}
  - target: { kind: Role, name: catalog-unpacker }
    patch: |
      - {op: add, path: /rules/-, value: {apiGroups: [""], resources: [services], verbs: [list, watch]}}
      - op: add
        path: /rules/-
        value: {apiGroups: [""], resources: [services], resourceNames: [catalogd-service], verbs: [patch]}
  - target: { kind: StatefulSet, name: catalog-unpacker }
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --olm}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: "--url=https://catalogd-service.olmv1-system.svc"}
