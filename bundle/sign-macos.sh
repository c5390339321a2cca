#!/bin/sh
# Signs and notarises a macOS binary with quill, as far as its secrets are set.
# goreleaser's own notarising would come after the bundle is packed.
set -eu
if [ -z "${QUILL_SIGN_P12:-}" ]; then
  echo "No signing certificate is set, so $1 stays unsigned."
elif [ -z "${QUILL_NOTARY_KEY:-}" ]; then
  quill sign "$1"
else
  quill sign-and-notarize "$1"
fi
