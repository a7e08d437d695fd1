apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: { name: buoy.v2.1.0 }
spec:
  version: 2.1.0
  installModes: [{ type: AllNamespaces, supported: true }]
  install:
    strategy: deployment
    spec:
      clusterPermissions:
        - serviceAccountName: buoy
          rules: [{ apiGroups: [""], resources: [pods, secrets], verbs: [get, list] }]
      deployments:
        - name: buoy
          spec:
            selector: { matchLabels: { app: buoy } }
            template:
              metadata: { labels: { app: buoy } }
              spec:
                serviceAccountName: buoy
                containers: [{ name: buoy, image: "registry.example/buoy-operator:v2.1.0" }]
