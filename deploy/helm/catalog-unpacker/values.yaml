# Jobs run the same image, with the same pull secrets.
image:
  # A released chart names its image here. From a checkout, name the one that you pushed.
  repository: ""
  # When empty, the chart's appVersion.
  tag: ""
  # Takes the place of the tag.
  digest: ""
# Names of Secrets in the release's namespace.
imagePullSecrets: []

# With two or more, a restart fails no read. That needs Kubernetes 1.30.
replicas: 1

# These cannot be changed later without deleting the StatefulSet.
persistence:
  # When false, a new pod starts empty and unpacks again what was served.
  enabled: true
  size: 10Gi
  storageClass: ""

resources:
  requests: { cpu: 100m, memory: 160Mi }
  limits: { memory: 512Mi }
nodeSelector: { kubernetes.io/os: linux }
tolerations: []
affinity: {}
priorityClassName: ""
podLabels: {}
podAnnotations: {}

# How Catalogs with spec.olm reach OLM v1: none, mirror (beside catalogd) or takeover (in its place).
olm: none
# Whether Catalogs with spec.catalogSource reach OLM v0.
olmV0: false
# Its global namespace. When empty, olm, or openshift-marketplace with openshift.
globalCatalogNamespace: ""
# Leaves the user and groups to OpenShift, and takes the certificate for OLM from its service CA.
openshift: false
# For a namespace that denies traffic by default. A takeover always has them.
networkPolicy: false
# The role catalog-unpacker-approver, and a policy that checks it and the names on approvals. Needs Kubernetes 1.30.
approvers: false
# A ServiceMonitor, alerts and a Grafana dashboard. Needs the Prometheus Operator.
monitoring: false

proxy: { httpProxy: "", httpsProxy: "", noProxy: "" }
# PEM certificates by which every source may be signed.
caBundle: ""
# A registries.conf with mirrors.
registriesConf: ""
# NAMESPACE/NAME of a pull secret to try after a Catalog's own. The chart grants the right to read it.
globalPullSecret: ""
# The settings of Jobs, such as resources and tolerations.
jobs: {}
# More flags for the controller, such as --max-jobs=8.
extraArgs: []

# Catalogs to create, by name, each with a spec and perhaps labels. They outlive the release.
# A first install with some needs --wait, or Helm may try to create them before their CRD is established.
catalogs: {}
