# Runs reader.js in a namespace of its own. It follows the Catalog that reader.yaml names:
#   kubectl apply -k examples/reader && kubectl -n catalog-reader logs -f deployment/reader
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: catalog-reader
resources: [reader.yaml]
configMapGenerator:
  - name: reader
    files: [reader.js]
# Name the image that the controller runs.
images: [{ name: catalog-unpacker, newName: registry.example/team/catalog-unpacker, newTag: 0.2.0 }]
