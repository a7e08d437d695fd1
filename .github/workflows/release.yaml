# Publishes a tag under this repository's own name. actionlint has checked it, but it has never been run.
name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: write
  packages: write
jobs:
  test:
    runs-on: ubuntu-24.04
    permissions: { contents: read }
    # The checks want Debian and root, and start a cluster of their own.
    container: { image: "node:24-bookworm", options: --privileged }
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: git config --global --add safe.directory "$PWD"
      - run: .ci/run
  release:
    needs: test
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 24 }
      - uses: azure/setup-helm@v4
      - uses: azure/setup-kubectl@v4
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - name: Name the release
        run: |
          version=$(node --print 'require("./package.json").version')
          [[ $GITHUB_REF_NAME == "v$version" ]] || { echo "package.json has $version, not $GITHUB_REF_NAME"; exit 1; }
          printf '%s\n' "VERSION=$version" "IMAGE=ghcr.io/${GITHUB_REPOSITORY,,}" >>"$GITHUB_ENV"
      - name: Build the files
        run: npm run release -- --image "$IMAGE" --download-url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker buildx build --platform linux/amd64,linux/arm64 --build-arg "COMMIT=$GITHUB_SHA" --tag "$IMAGE:$VERSION" --push .
          helm push "release/catalog-unpacker-chart-$VERSION.tgz" "oci://$IMAGE/charts"
          gh release create "$GITHUB_REF_NAME" --generate-notes release/*
