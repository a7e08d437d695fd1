apiVersion: v2
name: catalog-unpacker
description: Serves operator catalogs, and shows what an update will do to installed operators before it does it
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.29.0-0"
