apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: catalog-unpacker
  namespace: catalog-system
spec:
  podSelector:
    matchExpressions:
      - { key: app.kubernetes.io/name, operator: In, values: [catalog-unpacker] }
      - { key: app.kubernetes.io/component, operator: In, values: [controller] }
  policyTypes: [Ingress, Egress]
  # Readers may be anywhere, catalogd and the API server's proxy included.
  ingress:
    - ports: [{ port: 8443 }, { port: 8081 }]
  # Where the API server and the sources are differs from cluster to cluster.
  egress:
    - {}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: catalog-unpacker-jobs
  namespace: catalog-system
spec:
  podSelector:
    # Not matchLabels, to which kustomize adds commonLabels that a Job's pod lacks.
    matchExpressions:
      - { key: app.kubernetes.io/name, operator: In, values: [catalog-unpacker] }
      - { key: app.kubernetes.io/component, operator: In, values: [job] }
  policyTypes: [Ingress, Egress]
  # Nothing connects to a Job. Narrow its egress to DNS, the controller's port 8443 and your sources.
  egress:
    - {}
