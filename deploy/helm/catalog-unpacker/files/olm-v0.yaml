# Copied from deploy/components/olm-v0/olm-v0.yaml by `npm run generate`.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: catalog-unpacker-olm-v0
rules:
  - { apiGroups: [operators.coreos.com], resources: [catalogsources], verbs: [list, watch, create, update, delete] }
  - apiGroups: [operators.coreos.com]
    resources: [subscriptions, clusterserviceversions, operatorgroups]
    verbs: [list, watch]
  # A bundle's CRDs are compared with the cluster's.
  - { apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: catalog-unpacker-olm-v0
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: catalog-unpacker-olm-v0 }
subjects:
  - kind: ServiceAccount
    name: catalog-unpacker
    namespace: catalog-system
---
# Each Catalog with spec.catalogSource gets a Service.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: catalog-unpacker-olm-v0
  namespace: catalog-system
rules:
  - { apiGroups: [""], resources: [services], verbs: [list, watch, create, delete] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: catalog-unpacker-olm-v0
  namespace: catalog-system
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: catalog-unpacker-olm-v0 }
subjects:
  - kind: ServiceAccount
    name: catalog-unpacker
    namespace: catalog-system
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: catalog-unpacker-olm-v0
  namespace: catalog-system
spec:
  podSelector:
    matchExpressions:
      - { key: app.kubernetes.io/name, operator: In, values: [catalog-unpacker] }
      - { key: app.kubernetes.io/component, operator: In, values: [controller] }
  policyTypes: [Ingress]
  # A policy closes all that no policy opens, so the other ports are here too.
  ingress:
    - ports: [{ port: 50051 }, { port: 8443 }, { port: 8081 }]
