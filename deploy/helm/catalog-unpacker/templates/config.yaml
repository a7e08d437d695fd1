{{- $maps := dict
  "catalog-unpacker-source-cas" (dict "ca.crt" .Values.caBundle)
  "catalog-unpacker-registries" (dict "registries.conf" .Values.registriesConf)
  "catalog-unpacker-jobs" (dict "jobs.yaml" (empty .Values.jobs | ternary "" (toYaml .Values.jobs)))
}}
{{- range $name, $data := $maps }}
{{- if values $data | first }}
---
apiVersion: v1
kind: ConfigMap
metadata: { name: {{ $name }}, namespace: {{ quote $.Release.Namespace }} }
data: {{ toJson $data }}
{{- end }}
{{- end }}
{{- if eq (include "catalog-unpacker.issuer" .) "cert-manager" }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: { name: catalog-unpacker, namespace: {{ quote .Release.Namespace }} }
spec:
  secretName: catalog-unpacker-olm-tls
  dnsNames:
    - catalog-unpacker.{{ .Release.Namespace }}.svc
    {{- if eq .Values.olm "takeover" }}
    - catalogd-service.{{ .Release.Namespace }}.svc
    - catalogd-service.{{ .Release.Namespace }}.svc.cluster.local
    - localhost
    {{- end }}
  duration: 8760h
  renewBefore: 720h
  issuerRef: { group: cert-manager.io, kind: ClusterIssuer, name: olmv1-ca }
  privateKey: { algorithm: ECDSA, size: 256, rotationPolicy: Always }
{{- end }}
