#!/usr/bin/env bash
# Builds the Dockerfile without Docker and without pulling an image, keeping its layers in $IMAGES.
#
#   image.sh build
#   image.sh push REPOSITORY FILE    writes REPOSITORY@DIGEST to FILE
set -euo pipefail

readonly base=localhost/node:24-bookworm product=localhost/catalog-unpacker

mkdir -p "$IMAGES"
scratch=$(mktemp --directory)
trap 'rm -rf "$scratch"' EXIT

buildah() { command buildah --root "$IMAGES/storage" --runroot "$IMAGES/run" --storage-driver overlay "$@"; }

# The equal of node:24-bookworm-slim: a minimal Debian, Node and npm. The Dockerfile has to install the rest.
assemble_base() {
  echo "Assembling the base image, once for this machine"
  command -v micromamba >/dev/null || { echo "Put micromamba on PATH: the base image takes Node 24 from conda-forge"; exit 1; }
  local tree=$scratch/base container
  mmdebstrap --quiet --variant=apt --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/doc/*' \
    --dpkgopt='path-exclude=/usr/share/locale/*' --dpkgopt='path-exclude=/usr/share/man/*' bookworm "$tree"
  micromamba create --quiet --yes --prefix "$tree/opt/node" --relocate-prefix /opt/node \
    --override-channels --channel conda-forge nodejs=24
  rm -rf "$tree"/opt/node/{include,share,conda-meta,lib/*.a}
  ln --symbolic /opt/node/bin/{node,npm} "$tree/usr/local/bin/"
  container=$(buildah from scratch)
  buildah add --quiet "$container" "$tree" /
  buildah config --env PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$container"
  buildah commit --quiet --rm "$container" $base >/dev/null
}

# The build's npm uses this machine's registry, trusted roots and cache. They are mounts, so no layer keeps them.
lend_npm_settings() {
  local cafile cache
  cafile=$(npm config get cafile)
  cache=$(npm config get cache)
  mkdir -p "$cache" "$scratch/home"
  printf '%s\n' "registry=$(npm config get registry)" prefer-offline=true update-notifier=false >"$scratch/home/.npmrc"
  if [[ -f $cafile ]]; then
    cp "$cafile" "$scratch/home/ca.pem"
    echo cafile=/root/ca.pem >>"$scratch/home/.npmrc"
  fi
  mounts=(--volume "$scratch/home:/root" --volume "$cache:/root/.npm")
}

build() {
  buildah inspect --type image $base &>/dev/null || assemble_base
  lend_npm_settings
  if ! buildah build --isolation chroot --layers --pull-never "${mounts[@]}" --build-arg BASE_IMAGE=$base \
    --tag $product . &>"$scratch/build.log"; then
    tail -n 40 "$scratch/build.log"
    exit 1
  fi
}

push() {
  buildah push --quiet --tls-verify=false --compression-format zstd --compression-level 1 \
    --digestfile "$scratch/digest" $product "docker://$1:latest"
  echo "$1@$(<"$scratch/digest")" >"$2"
}

"$@"
