# Copied from deploy/components/monitoring/service-monitor.yaml by `npm run generate`.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: catalog-unpacker
  namespace: catalog-system
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: catalog-unpacker }
  endpoints:
    - port: metrics
