apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: probes.buoy.example }
spec:
  group: buoy.example
  scope: Namespaced
  names: { kind: Probe, plural: probes }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                target: { type: string }
                threshold: { type: integer }
