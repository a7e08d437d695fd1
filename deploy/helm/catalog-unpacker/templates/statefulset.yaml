{{- $issuer := include "catalog-unpacker.issuer" . }}
{{- $selector := include "catalog-unpacker.selector" . }}
{{- $isReplicated := gt (int .Values.replicas) 1 }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: catalog-unpacker
  namespace: {{ quote .Release.Namespace }}
  labels: { app.kubernetes.io/name: catalog-unpacker }
spec:
  replicas: {{ .Values.replicas }}
  {{- if $isReplicated }}
  minReadySeconds: 3
  {{- end }}
  serviceName: catalog-unpacker-replicas
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{ $selector }}
  template:
    metadata:
      labels: {{ merge (fromYaml $selector) .Values.podLabels | toJson }}
      {{- with .Values.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: catalog-unpacker
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      {{- range $field, $value := pick .Values "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- if $value }}
      {{ $field }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- if $isReplicated }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{ $selector }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        {{- if not .Values.openshift }}
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        {{- end }}
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: controller
          image: {{ include "catalog-unpacker.image" . | quote }}
          args:
            - controller
            {{- if $issuer }}
            - --tls-dir=/var/run/certificate
            {{- end }}
            {{- if eq .Values.olm "mirror" }}
            - --olm-mirror
            {{- else if eq .Values.olm "takeover" }}
            - --olm
            - --url=https://catalogd-service.{{ .Release.Namespace }}.svc
            {{- end }}
            {{- if .Values.olmV0 }}
            - --olm-v0=$(GLOBAL_CATALOG_NAMESPACE)
            {{- end }}
            {{- if .Values.approvers }}
            - --checked-names
            {{- end }}
            {{- if .Values.caBundle }}
            - --ca-config-map=catalog-unpacker-source-cas
            {{- end }}
            {{- if .Values.registriesConf }}
            - --registries-config-map=catalog-unpacker-registries
            {{- end }}
            {{- with .Values.globalPullSecret }}
            - --global-pull-secret={{ . }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            {{- if .Values.olmV0 }}
            - name: GLOBAL_CATALOG_NAMESPACE
              value: {{ .Values.globalCatalogNamespace | default (ternary "openshift-marketplace" "olm" .Values.openshift) | quote }}
            {{- end }}
            - name: POD_NAME
              valueFrom: { fieldRef: { fieldPath: metadata.name } }
            - name: POD_NAMESPACE
              valueFrom: { fieldRef: { fieldPath: metadata.namespace } }
            {{- range $name, $value := .Values.proxy }}
            {{- if $value }}
            - { name: {{ snakecase $name | upper }}, value: {{ quote $value }} }
            {{- end }}
            {{- end }}
          ports:
            {{- if .Values.olmV0 }}
            - { name: grpc, containerPort: 50051 }
            {{- end }}
            - { name: https, containerPort: 8443 }
            - { name: metrics, containerPort: 8081 }
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 2
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 5
            failureThreshold: 6
          {{- if $isReplicated }}
          lifecycle: { preStop: { sleep: { seconds: 3 } } }
          {{- end }}
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - { name: data, mountPath: /var/lib/catalog-unpacker }
            - { name: tmp, mountPath: /tmp }
            - { name: token, mountPath: /var/run/catalog-unpacker, readOnly: true }
            {{- if $issuer }}
            - { name: certificate, mountPath: /var/run/certificate, readOnly: true }
            {{- end }}
      volumes:
        - { name: tmp, emptyDir: {} }
        - name: token
          projected:
            sources:
              - serviceAccountToken: { audience: catalog-unpacker, path: token }
        {{- if not .Values.persistence.enabled }}
        - { name: data, emptyDir: {} }
        {{- end }}
        {{- if eq $issuer "cert-manager" }}
        - { name: certificate, secret: { secretName: catalog-unpacker-olm-tls } }
        {{- else if $issuer }}
        - name: certificate
          projected:
            sources:
              - secret: { name: catalog-unpacker-olm-tls }
              - configMap: { name: openshift-service-ca.crt, items: [{ key: service-ca.crt, path: ca.crt }] }
        {{- end }}
  {{- if .Values.persistence.enabled }}
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.persistence.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: { storage: {{ quote .Values.persistence.size }} }
  {{- end }}
