# Feeds OLM v1 through its own catalogd. List it before the openshift component.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
components:
  - ../../parts/olm
patches:
  - target: { kind: StatefulSet, name: catalog-unpacker }
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --olm-mirror}
  # The mark by which the openshift component knows that a certificate is needed.
  - target: { kind: (StatefulSet|Service), name: catalog-unpacker }
    patch: |
      apiVersion: v1
      kind: Any
      metadata: {name: any, annotations: {catalogd.operatorframework.io/feeds-olm: mirror}}
