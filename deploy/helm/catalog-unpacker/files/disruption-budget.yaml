# Copied from deploy/components/ha/disruption-budget.yaml by `npm run generate`.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: catalog-unpacker
  namespace: catalog-system
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: catalog-unpacker, app.kubernetes.io/component: controller }
