{{/* A template, so that an upgrade updates it. It is kept, because deleting it would delete every Catalog. */}}
{{- $crd := .Files.Get "files/catalogs.json" | fromJson }}
{{- $_ := set $crd.metadata "annotations" (dict "helm.sh/resource-policy" "keep") }}
{{ toYaml $crd }}
