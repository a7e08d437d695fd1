{{- $isKnown := .Capabilities.APIVersions.Has "catalogd.operatorframework.io/v1beta1/Catalog" }}
{{- range $name, $catalog := .Values.catalogs }}
---
apiVersion: catalogd.operatorframework.io/v1beta1
kind: Catalog
metadata:
  name: {{ quote $name }}
  labels: {{ merge (dict "app.kubernetes.io/managed-by" "Helm") ($catalog.labels | default dict) | toJson }}
  annotations:
    helm.sh/resource-policy: keep
    {{- if not $isKnown }}
    # It cannot be made until this install has made the CRD. The marks let the next upgrade take it for its own.
    helm.sh/hook: post-install
    meta.helm.sh/release-name: {{ quote $.Release.Name }}
    meta.helm.sh/release-namespace: {{ quote $.Release.Namespace }}
    {{- end }}
spec: {{ toJson $catalog.spec }}
{{- end }}
