{{- define "catalog-unpacker.selector" -}}
{ app.kubernetes.io/name: catalog-unpacker, app.kubernetes.io/component: controller }
{{- end }}

{{- define "catalog-unpacker.image" -}}
{{- $repository := required "set image.repository to the image that you pushed" .Values.image.repository }}
{{- if .Values.image.digest }}{{ $repository }}@{{ .Values.image.digest }}
{{- else }}{{ $repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}
{{- end }}

{{/* Who issues the certificate that OLM trusts. Empty when nothing feeds OLM. */}}
{{- define "catalog-unpacker.issuer" -}}
{{- if and (eq .Values.olm "mirror") .Values.openshift }}openshift
{{- else if ne .Values.olm "none" }}cert-manager
{{- end }}
{{- end }}

{{/* The objects of a file that `npm run generate` has copied from the kustomization, in this release's namespace. */}}
{{- define "catalog-unpacker.copy" -}}
{{- $root := index . 0 }}
---
{{ $root.Files.Get (printf "files/%s" (index . 1)) | replace "namespace: catalog-system" (printf "namespace: %q" $root.Release.Namespace) }}
{{- end }}
