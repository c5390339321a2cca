#!/bin/sh
# Starts the bundle's binary on macOS and Linux. A manifest cannot choose by
# CPU, and some hosts drop the execute bit when they unpack.
PATH="${PATH:+$PATH:}/usr/bin:/bin"
case "$(uname -s) $(uname -m)" in
  Darwin*) platform=macos ;;
  "Linux x86_64") platform=linux-amd64 ;;
  "Linux aarch64" | "Linux arm64") platform=linux-arm64 ;;
  *)
    echo "lumics-mcp: this bundle has no binary for $(uname -sm); install with go install instead." >&2
    exit 1
    ;;
esac
binary="$(dirname -- "$0")/lumics-mcp-$platform"
[ -x "$binary" ] || chmod u+x "$binary" || exit
exec "$binary" "$@"
