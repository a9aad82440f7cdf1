#!/bin/sh
# Installs the validator's packages, and first Debian's Node.js if there is none.
set -eu
cd "$(dirname "$0")"
if ! command -v npm >/dev/null; then
    if ! command -v apt-get >/dev/null; then
        echo "The FHIR validator needs Node.js with npm. Install it, then run make again." >&2
        exit 1
    fi
    echo "No Node.js was found. Installing Debian's package."
    as_root=$([ "$(id -u)" = 0 ] || echo sudo)
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends nodejs npm
fi
npm install --no-audit --no-fund --loglevel=error
touch node_modules
