# served.yaml a week later. anchor 1.3.0, which "databases" asks for, is pruned. buoy has a new version, whose bundle in
# bundles/ drops a CRD and gains the right to read Secrets.
apiVersion: catalogd.operatorframework.io/v1beta1
kind: Catalog
metadata: { name: team }
spec:
  source: { type: configMaps, configMaps: [{ name: team }] }
  publish: { policy: Guarded, scope: Installed }
  olm: {}
---
apiVersion: v1
kind: ConfigMap
metadata: { name: team }
data:
  anchor.yaml: |
    {schema: olm.package, name: anchor, defaultChannel: stable, description: Runs and backs up databases.}
    ---
    schema: olm.channel
    package: anchor
    name: stable
    entries:
      - {name: anchor.v1.2.0}
      - {name: anchor.v1.4.0, replaces: anchor.v1.2.0, skipRange: ">=1.2.0 <1.4.0"}
    ---
    {schema: olm.bundle, package: anchor, name: anchor.v1.2.0, image: "registry.example/anchor:v1.2.0",
      properties: [{type: olm.package, value: {packageName: anchor, version: 1.2.0}}]}
    ---
    {schema: olm.bundle, package: anchor, name: anchor.v1.4.0, image: "registry.example/anchor:v1.4.0",
      properties: [{type: olm.package, value: {packageName: anchor, version: 1.4.0}}]}
  buoy.yaml: |
    {schema: olm.package, name: buoy, defaultChannel: stable, description: Collects metrics.}
    ---
    schema: olm.channel
    package: buoy
    name: stable
    entries:
      - {name: buoy.v2.0.0}
      - {name: buoy.v2.1.0, replaces: buoy.v2.0.0}
    ---
    {schema: olm.bundle, package: buoy, name: buoy.v2.0.0, image: "registry.example/buoy:v2.0.0",
      properties: [{type: olm.package, value: {packageName: buoy, version: 2.0.0}}]}
    ---
    {schema: olm.bundle, package: buoy, name: buoy.v2.1.0, image: "registry.example/buoy:v2.1.0",
      properties: [{type: olm.package, value: {packageName: buoy, version: 2.1.0}}]}
---
apiVersion: olm.operatorframework.io/v1
kind: ClusterExtension
metadata: { name: databases }
spec:
  namespace: databases
  source: { sourceType: Catalog, catalog: { packageName: anchor, version: 1.3.x } }
status: { install: { bundle: { name: anchor.v1.3.0, version: 1.3.0 } } }
---
apiVersion: olm.operatorframework.io/v1
kind: ClusterExtension
metadata: { name: metrics }
spec:
  namespace: metrics
  source: { sourceType: Catalog, catalog: { packageName: buoy } }
status: { install: { bundle: { name: buoy.v2.0.0, version: 2.0.0 } } }
