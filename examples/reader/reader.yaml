apiVersion: v1
kind: Namespace
metadata:
  name: catalog-reader
  labels: { pod-security.kubernetes.io/enforce: restricted }
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: reader
---
# Lets it read each Catalog, whose status.caBundle it trusts, and the content of protected ones.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: catalog-reader-example
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: catalog-unpacker-reader }
subjects:
  - { kind: ServiceAccount, name: reader, namespace: catalog-reader }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: reader
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: catalog-reader }
  template:
    metadata:
      labels: { app.kubernetes.io/name: catalog-reader }
    spec:
      serviceAccountName: reader
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: reader
          # The image holds the package in /app, so a file below it can import catalog-unpacker/client.
          image: catalog-unpacker
          command: [node, /app/reader/reader.js]
          env:
            - { name: CATALOG, value: from-config-maps }
            - { name: CATALOG_URL, value: "https://catalog-unpacker.catalog-system.svc" }
            - { name: TOKEN_FILE, value: /var/run/secrets/catalog-unpacker/token }
          resources:
            requests: { cpu: 10m, memory: 128Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: code, mountPath: /app/reader, readOnly: true }
            - { name: token, mountPath: /var/run/secrets/catalog-unpacker, readOnly: true }
      volumes:
        - name: code
          configMap: { name: reader }
        # The server takes no token that the API server would, so this one has an audience of its own.
        - name: token
          projected:
            sources:
              - serviceAccountToken: { audience: catalog-unpacker, path: token, expirationSeconds: 3600 }
