apiVersion: v1
kind: ServiceAccount
metadata:
  name: catalog-unpacker
---
# Jobs run as this account. It has no permissions.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: catalog-unpacker-job
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: catalog-unpacker
rules:
  - apiGroups: [catalogd.operatorframework.io]
    resources: [catalogs]
    verbs: [get, list, watch]
  - apiGroups: [catalogd.operatorframework.io]
    resources: [catalogs/status]
    verbs: [update]
  # The Events of a cluster-scoped object live in the namespace "default".
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: catalog-unpacker
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: catalog-unpacker }
subjects:
  - { kind: ServiceAccount, name: catalog-unpacker }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: catalog-unpacker
rules:
  - apiGroups: [""]
    resources: [secrets, configmaps]
    verbs: [list, watch, create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [catalog-unpacker-tls, catalog-unpacker-global-pull-secret]
    verbs: [update, delete]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [catalog-unpacker-ca, catalog-unpacker-installed]
    verbs: [update]
  - apiGroups: [""]
    resources: [pods, events, serviceaccounts]
    verbs: [get, list, watch]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [catalog-unpacker]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: catalog-unpacker
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: catalog-unpacker }
subjects:
  - { kind: ServiceAccount, name: catalog-unpacker }
