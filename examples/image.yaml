# The OperatorHub.io community catalog. For a private registry, add pullSecret.
apiVersion: catalogd.operatorframework.io/v1beta1
kind: Catalog
metadata:
  name: from-image
spec:
  source:
    type: image
    image:
      ref: quay.io/operatorhubio/catalog:latest
      pollInterval: 1h
  # Under Strict, one broken package in a catalog that others write would hold back all of it.
  validation: Lenient
