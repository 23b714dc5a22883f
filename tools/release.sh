#!/usr/bin/env bash
# Builds the release archives and their checksums in dist/.
#
#   tools/release.sh 0.1.0                 for every platform
#   tools/release.sh 0.1.0 linux/amd64     for those named
set -euo pipefail
cd "$(dirname "$0")/.."

version=${1:-}
[[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.]+)?$ ]] || { echo "usage: $0 VERSION [OS/ARCH...], as in $0 0.1.0" >&2; exit 2; }
shift
(($#)) || set -- linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p dist
for platform; do
  name=wick_${version}_${platform/\//_}
  CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} go build -trimpath \
    -ldflags "-s -w -X github.com/wickml/wick/internal/cli.release=v$version" -o "$stage/$name/" ./cmd/...
  cp -R README.md CHANGELOG.md docs deploy "$stage/$name"
  tar -C "$stage" -czf "dist/$name.tar.gz" "$name"
  echo "dist/$name.tar.gz"
done
cd dist
shasum -a 256 "wick_${version}_"*.tar.gz >"wick_${version}_SHA256SUMS"
