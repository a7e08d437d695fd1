# A role for approvers, and a policy that makes the recorded name the caller's own. Needs Kubernetes 1.30.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - approvers.yaml
patches:
  - target: { kind: StatefulSet, name: catalog-unpacker }
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --checked-names}
