{{- $namespace := quote .Release.Namespace }}
{{- $feedsOlm := ne .Values.olm "none" }}
{{- $takesOver := eq .Values.olm "takeover" }}
{{- define "catalog-unpacker.binding" }}
{{- $kind := index . 1 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{ toJson (index . 2) }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ (index . 2).name }} }
subjects:
  - { kind: ServiceAccount, name: catalog-unpacker, namespace: {{ quote (index . 0).Release.Namespace }} }
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata: { name: catalog-unpacker, namespace: {{ $namespace }} }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: catalog-unpacker-job, namespace: {{ $namespace }} }
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: catalog-unpacker }
rules:
  - { apiGroups: [catalogd.operatorframework.io], resources: [catalogs], verbs: [get, list, watch] }
  - { apiGroups: [catalogd.operatorframework.io], resources: [catalogs/status], verbs: [update] }
  - { apiGroups: [""], resources: [events], verbs: [create] }
  - { apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create] }
  - { apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create] }
  {{- if $feedsOlm }}
  - { apiGroups: [olm.operatorframework.io], resources: [clustercatalogs], verbs: [list, watch, create, update, patch, delete] }
  - { apiGroups: [olm.operatorframework.io], resources: [clusterextensions], verbs: [list, watch] }
  - { apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get] }
  {{- end }}
  {{- if $takesOver }}
  - { apiGroups: [catalogd.operatorframework.io], resources: [catalogs], verbs: [create, update, delete] }
  - { apiGroups: [olm.operatorframework.io], resources: [clustercatalogs/status], verbs: [update] }
  {{- end }}
{{- include "catalog-unpacker.binding" (list . "ClusterRole" (dict "name" "catalog-unpacker")) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: catalog-unpacker, namespace: {{ $namespace }} }
rules:
  - { apiGroups: [""], resources: [secrets, configmaps], verbs: [list, watch, create] }
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [catalog-unpacker-tls, catalog-unpacker-global-pull-secret]
    verbs: [update, delete]
  - { apiGroups: [""], resources: [configmaps], resourceNames: [catalog-unpacker-ca, catalog-unpacker-installed], verbs: [update] }
  - { apiGroups: [""], resources: [pods, events, serviceaccounts], verbs: [get, list, watch] }
  - { apiGroups: [batch], resources: [jobs], verbs: [get, list, watch, create, patch, delete] }
  - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create] }
  - { apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [catalog-unpacker], verbs: [get, update] }
  {{- if $feedsOlm }}
  - { apiGroups: [cert-manager.io], resources: [certificates], resourceNames: [catalog-unpacker], verbs: [get] }
  - { apiGroups: [cert-manager.io], resources: [certificates/status], resourceNames: [catalog-unpacker], verbs: [update] }
  {{- end }}
  {{- if $takesOver }}
  - { apiGroups: [""], resources: [services], verbs: [list, watch] }
  - { apiGroups: [""], resources: [services], resourceNames: [catalogd-service], verbs: [patch] }
  {{- end }}
{{- include "catalog-unpacker.binding" (list . "Role" (dict "name" "catalog-unpacker" "namespace" .Release.Namespace)) }}
{{- with .Values.globalPullSecret }}
{{- $metadata := dict "name" "catalog-unpacker-global-pull-secret" "namespace" (dir .) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{ toJson $metadata }}
rules:
  - { apiGroups: [""], resources: [secrets], resourceNames: [{{ base . | quote }}], verbs: [list, watch] }
{{- include "catalog-unpacker.binding" (list $ "Role" $metadata) }}
{{- end }}
{{- range $role, $verbs := dict "reader" "get, list, watch" "admin" "get, list, watch, create, update, patch, delete, deletecollection" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: catalog-unpacker-{{ $role }} }
rules:
  - { apiGroups: [catalogd.operatorframework.io], resources: [catalogs], verbs: [{{ $verbs }}] }
  - { apiGroups: [catalogd.operatorframework.io], resources: [catalogs/content], verbs: [get] }
  - { apiGroups: [""], resources: [services/proxy], resourceNames: ["https:catalog-unpacker:443"], verbs: [get] }
  - { apiGroups: [""], resources: [serviceaccounts/token], resourceNames: [catalog-unpacker-content], verbs: [create] }
  {{- if and $feedsOlm (eq $role "admin") }}
  - { apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get] }
  {{- end }}
  {{- if $feedsOlm }}
  - { apiGroups: [""], resources: [services/proxy], resourceNames: ["https:catalogd-service:443"], verbs: [get] }
  {{- end }}
  {{- if and $feedsOlm (eq $role "admin") }}
  - { apiGroups: [olm.operatorframework.io], resources: [clustercatalogs, clusterextensions], verbs: [list] }
  - { apiGroups: [""], resources: [configmaps], resourceNames: [catalog-unpacker-installed], verbs: [get] }
  {{- end }}
  {{- if and $.Values.olmV0 (eq $role "admin") }}
  - { apiGroups: [operators.coreos.com], resources: [catalogsources, subscriptions, clusterserviceversions, operatorgroups], verbs: [list] }
  - { apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get] }
  {{- end }}
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: catalog-unpacker-content, namespace: {{ $namespace }} }
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: catalog-unpacker-content }
rules:
  - { apiGroups: [catalogd.operatorframework.io], resources: [catalogs/content], verbs: [get] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: catalog-unpacker-content }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: catalog-unpacker-content }
subjects:
  - { kind: ServiceAccount, name: catalog-unpacker-content, namespace: {{ $namespace }} }
