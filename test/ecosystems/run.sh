#!/bin/sh
set -eu
cd "$(dirname "$0")/../.."
sh test/ecosystems/install.sh
npm run --silent build
node_modules/.bin/vitest run --project ecosystems "$@"
