{{- $isKnown := .Capabilities.APIVersions.Has "catalogd.operatorframework.io/v1beta1/Catalog" }}
{{- /* Without a cluster, as under helm template, lookup finds nothing. Argo CD would make a hook anew at each sync. */}}
{{- $isHook := and (not $isKnown) .Values.catalogs (lookup "v1" "Namespace" "" "kube-system") }}
{{- range $name, $catalog := .Values.catalogs }}
---
apiVersion: catalogd.operatorframework.io/v1beta1
kind: Catalog
metadata:
  name: {{ quote $name }}
  labels: {{ merge (dict "app.kubernetes.io/managed-by" "Helm") ($catalog.labels | default dict) | toJson }}
  annotations:
    helm.sh/resource-policy: keep
    {{- if $isHook }}
    # It cannot be made until this install has made the CRD. The marks let the next upgrade take it for its own.
    helm.sh/hook: post-install
    meta.helm.sh/release-name: {{ quote $.Release.Name }}
    meta.helm.sh/release-namespace: {{ quote $.Release.Namespace }}
    {{- end }}
spec: {{ toJson $catalog.spec }}
{{- end }}
