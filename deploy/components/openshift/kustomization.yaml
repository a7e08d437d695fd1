# OpenShift assigns the user and the groups itself, and refuses a pod that names its own.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: { kind: StatefulSet, name: catalog-unpacker }
    patch: |
      - {op: remove, path: /spec/template/spec/securityContext/runAsUser}
      - {op: remove, path: /spec/template/spec/securityContext/runAsGroup}
      - {op: remove, path: /spec/template/spec/securityContext/fsGroup}
  # With olm-mirror, the certificate comes from the service CA, which OpenShift's catalogd trusts.
  - target: { kind: Certificate, name: catalog-unpacker }
    patch: |
      $patch: delete
      apiVersion: cert-manager.io/v1
      kind: Certificate
      metadata: {name: catalog-unpacker}
  - target: { kind: Service, annotationSelector: catalogd.operatorframework.io/feeds-olm=mirror }
    patch: |
      - {op: add, path: /metadata/annotations/service.beta.openshift.io~1serving-cert-secret-name, value: catalog-unpacker-olm-tls}
  - target: { kind: StatefulSet, annotationSelector: catalogd.operatorframework.io/feeds-olm=mirror }
    patch: |
      apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: catalog-unpacker}
      spec:
        template:
          spec:
            volumes:
              - name: certificate
                secret: null
                projected:
                  sources:
                    - secret: {name: catalog-unpacker-olm-tls}
                    - configMap: {name: openshift-service-ca.crt, items: [{key: service-ca.crt, path: ca.crt}]}
  - target: { kind: StatefulSet, annotationSelector: catalogd.operatorframework.io/feeds-olm-v0=true }
    patch: |
      apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: catalog-unpacker}
      spec:
        template:
          spec:
            containers:
              - name: controller
                env: [{name: GLOBAL_CATALOG_NAMESPACE, value: openshift-marketplace}]
