apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: catalog-unpacker
  labels: { app.kubernetes.io/name: catalog-unpacker }
spec:
  replicas: 1
  serviceName: catalog-unpacker-replicas
  # The default, OrderedReady, cannot roll back a bad image, and the field is immutable.
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app.kubernetes.io/name: catalog-unpacker, app.kubernetes.io/component: controller }
  template:
    metadata:
      labels: { app.kubernetes.io/name: catalog-unpacker, app.kubernetes.io/component: controller }
    spec:
      serviceAccountName: catalog-unpacker
      nodeSelector: { kubernetes.io/os: linux }
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: controller
          image: catalog-unpacker
          args: [controller]
          env:
            - name: POD_NAME
              valueFrom: { fieldRef: { fieldPath: metadata.name } }
            - name: POD_NAMESPACE
              valueFrom: { fieldRef: { fieldPath: metadata.namespace } }
          ports:
            - { name: https, containerPort: 8443 }
            - { name: metrics, containerPort: 8081 }
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 2
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: { cpu: 100m, memory: 160Mi }
            limits: { memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - { name: data, mountPath: /var/lib/catalog-unpacker }
            - { name: tmp, mountPath: /tmp }
            - { name: token, mountPath: /var/run/catalog-unpacker, readOnly: true }
      volumes:
        - name: tmp
          emptyDir: {}
        # What one replica shows to another.
        - name: token
          projected:
            sources:
              - serviceAccountToken: { audience: catalog-unpacker, path: token }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 10Gi }
