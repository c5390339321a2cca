#!/bin/sh
# Lays out the container image's files: image.sh DIR GOARCH [VERSION [LATEST_URL]]
set -eu
files=$1/files
mkdir -p "$files/etc/ssl/certs" "$1/writable/data" "$1/writable/tmp"
cp /etc/ssl/certs/ca-certificates.crt "$files/etc/ssl/certs/"
cp LICENSE "$files/"
go run ./bundle licenses "$files/THIRD_PARTY_LICENSES.txt"
version=github.com/lumics-mcp/lumics-mcp/internal/base/version
CGO_ENABLED=0 GOOS=linux GOARCH=$2 go build -trimpath -buildvcs=false -o "$files/" \
  -ldflags "-s -w -X $version.release=${3:-} -X $version.latestURL=${4:-}" ./cmd/lumics-mcp ./cmd/lumics-console
