# catalogd and operator-controller trust OLM's own CA.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: catalog-unpacker
  namespace: catalog-system
spec:
  secretName: catalog-unpacker-olm-tls
  dnsNames: [catalog-unpacker.catalog-system.svc]
  issuerRef: { group: cert-manager.io, kind: ClusterIssuer, name: olmv1-ca }
  privateKey: { algorithm: ECDSA, size: 256, rotationPolicy: Always }
