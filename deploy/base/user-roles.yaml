# Roles to bind to people and to other controllers. Nothing is bound to the first two here.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: catalog-unpacker-reader
rules:
  - apiGroups: [catalogd.operatorframework.io]
    resources: [catalogs]
    verbs: [get, list, watch]
  - apiGroups: [catalogd.operatorframework.io]
    resources: [catalogs/content]
    verbs: [get]
  # kubectl catalog reads through the API server's proxy.
  - apiGroups: [""]
    resources: [services/proxy]
    resourceNames: ["https:catalog-unpacker:443"]
    verbs: [get]
  # The proxy does not say who calls, so a protected catalog is read with a token of the account below.
  - apiGroups: [""]
    resources: [serviceaccounts/token]
    resourceNames: [catalog-unpacker-content]
    verbs: [create]
---
# Whoever may write Catalogs may use every source Secret in the controller's namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: catalog-unpacker-admin
rules:
  - apiGroups: [catalogd.operatorframework.io]
    resources: [catalogs]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - apiGroups: [catalogd.operatorframework.io]
    resources: [catalogs/content]
    verbs: [get]
  - apiGroups: [""]
    resources: [services/proxy]
    resourceNames: ["https:catalog-unpacker:443"]
    verbs: [get]
  - apiGroups: [""]
    resources: [serviceaccounts/token]
    resourceNames: [catalog-unpacker-content]
    verbs: [create]
---
# It may read content and nothing else, so its token gives a reader no right that they lack.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: catalog-unpacker-content
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: catalog-unpacker-content
rules:
  - apiGroups: [catalogd.operatorframework.io]
    resources: [catalogs/content]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: catalog-unpacker-content
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: catalog-unpacker-content }
subjects:
  - { kind: ServiceAccount, name: catalog-unpacker-content }
