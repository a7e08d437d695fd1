annotations:
  operators.operatorframework.io.bundle.package.v1: buoy
