# catalogd and operator-controller trust OLM's own CA.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: catalog-unpacker
  namespace: catalog-system
spec:
  secretName: catalog-unpacker-olm-tls
  dnsNames: [catalog-unpacker.catalog-system.svc]
  # The controller has it reissued when OLM's own are. On a day of its own it might get a CA that OLM does not trust yet.
  duration: 8760h
  renewBefore: 720h
  issuerRef: { group: cert-manager.io, kind: ClusterIssuer, name: olmv1-ca }
  privateKey: { algorithm: ECDSA, size: 256, rotationPolicy: Always }
