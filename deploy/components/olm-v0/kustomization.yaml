# Feeds OLM v0. List it before the openshift component.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - olm-v0.yaml
patches:
  - patch: |
      apiVersion: apps/v1
      kind: StatefulSet
      metadata:
        name: catalog-unpacker
        # The mark by which the openshift component knows to name its own global namespace.
        annotations: {catalogd.operatorframework.io/feeds-olm-v0: "true"}
      spec:
        template:
          spec:
            containers:
              - name: controller
                env: [{name: GLOBAL_CATALOG_NAMESPACE, value: olm}]
                ports: [{name: grpc, containerPort: 50051}]
  - target: { kind: StatefulSet, name: catalog-unpacker }
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --olm-v0=$(GLOBAL_CATALOG_NAMESPACE)}
  - target: { kind: ClusterRole, name: catalog-unpacker-admin }
    patch: |
      - op: add
        path: /rules/-
        value:
          apiGroups: [operators.coreos.com]
          resources: [catalogsources, subscriptions, clusterserviceversions, operatorgroups]
          verbs: [list]
      - op: add
        path: /rules/-
        value: {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get]}
