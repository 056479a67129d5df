#!/bin/sh
# Installs the pinned peers (1.4 GB), without running their install scripts.
set -eu
cd "$(dirname "$0")"
cmp -s package-lock.json node_modules/.installed && exit
# Not `npm ci`, which wants the lock to list the builds for every other platform too.
npm install --no-save --ignore-scripts --no-audit --no-fund
cp package-lock.json node_modules/.installed
