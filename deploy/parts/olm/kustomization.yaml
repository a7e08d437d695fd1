# What both ways of feeding OLM v1 need.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - certificate.yaml
patches:
  - target: { kind: ClusterRole, name: catalog-unpacker }
    patch: |
      - op: add
        path: /rules/-
        value:
          apiGroups: [olm.operatorframework.io]
          resources: [clustercatalogs]
          verbs: [list, watch, create, update, patch, delete]
      - op: add
        path: /rules/-
        value: {apiGroups: [olm.operatorframework.io], resources: [clusterextensions], verbs: [list, watch]}
  # Our certificate follows OLM's to a new key of their CA.
  - target: { kind: Role, name: catalog-unpacker }
    patch: |
      - op: add
        path: /rules/-
        value: {apiGroups: [cert-manager.io], resources: [certificates], resourceNames: [catalog-unpacker], verbs: [get]}
      - op: add
        path: /rules/-
        value: {apiGroups: [cert-manager.io], resources: [certificates/status], resourceNames: [catalog-unpacker], verbs: [update]}
  # A bundle's CRDs are compared with the cluster's.
  - target: { kind: ClusterRole, name: "catalog-unpacker(-admin)?" }
    patch: |
      - op: add
        path: /rules/-
        value: {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get]}
  # kubectl catalog reads what catalogd's Service serves.
  - target: { kind: ClusterRole, name: catalog-unpacker-(reader|admin) }
    patch: |
      - op: add
        path: /rules/-
        value: {apiGroups: [""], resources: [services/proxy], resourceNames: ["https:catalogd-service:443"], verbs: [get]}
  - target: { kind: ClusterRole, name: catalog-unpacker-admin }
    patch: |
      - op: add
        path: /rules/-
        value: {apiGroups: [olm.operatorframework.io], resources: [clustercatalogs, clusterextensions], verbs: [list]}
      - op: add
        path: /rules/-
        value: {apiGroups: [""], resources: [configmaps], resourceNames: [catalog-unpacker-installed], verbs: [get]}
  - target: { kind: StatefulSet, name: catalog-unpacker }
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --tls-dir=/var/run/certificate}
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: {name: certificate, mountPath: /var/run/certificate, readOnly: true}
      - op: add
        path: /spec/template/spec/volumes/-
        value: {name: certificate, secret: {secretName: catalog-unpacker-olm-tls}}
