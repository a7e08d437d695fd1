{{- if or .Values.networkPolicy (eq .Values.olm "takeover") }}
{{- include "catalog-unpacker.copy" (list . "policies.yaml") }}
{{- end }}
{{- if gt (int .Values.replicas) 1 }}
{{- include "catalog-unpacker.copy" (list . "disruption-budget.yaml") }}
{{- end }}
{{- if .Values.olmV0 }}
{{- include "catalog-unpacker.copy" (list . "olm-v0.yaml") }}
{{- end }}
{{- if .Values.approvers }}
{{- include "catalog-unpacker.copy" (list . "approvers.yaml") }}
{{- end }}
{{- if .Values.monitoring }}
{{- range list "service-monitor.yaml" "alerts.yaml" "dashboard.yaml" }}
{{- include "catalog-unpacker.copy" (list $ .) }}
{{- end }}
{{- end }}
