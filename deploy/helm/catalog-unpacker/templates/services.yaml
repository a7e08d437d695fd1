apiVersion: v1
kind: Service
metadata:
  name: catalog-unpacker
  namespace: {{ quote .Release.Namespace }}
  labels: { app.kubernetes.io/name: catalog-unpacker }
  {{- if eq (include "catalog-unpacker.issuer" .) "openshift" }}
  annotations: { service.beta.openshift.io/serving-cert-secret-name: catalog-unpacker-olm-tls }
  {{- end }}
spec:
  selector: {{ include "catalog-unpacker.selector" . }}
  ports:
    - { name: https, port: 443, targetPort: 8443 }
---
apiVersion: v1
kind: Service
metadata:
  name: catalog-unpacker-replicas
  namespace: {{ quote .Release.Namespace }}
  labels: { app.kubernetes.io/name: catalog-unpacker }
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{ include "catalog-unpacker.selector" . }}
  ports:
    - { name: metrics, port: 8081, targetPort: 8081 }
