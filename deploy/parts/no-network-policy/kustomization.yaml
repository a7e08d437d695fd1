# Lets a component include network-policy whether or not it is there already.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: { kind: NetworkPolicy, name: "catalog-unpacker(-jobs)?" }
    patch: |
      $patch: delete
      apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata: {name: any}
