apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: alarms.buoy.example }
spec:
  group: buoy.example
  scope: Namespaced
  names: { kind: Alarm, plural: alarms }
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
                threshold: { type: integer }
