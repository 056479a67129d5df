#!/bin/sh
# Drives the real, pinned agent programs against a scripted model server on loopback. The tests run in a network
# namespace that has nothing else, with an environment built from nothing, so they cannot reach an account or spend money.
set -eu
cd "$(dirname "$0")/../.."
command -v bwrap > /dev/null || { echo 'This suite needs Linux and bubblewrap.' >&2; exit 1; }
sh test/agents/install.sh
npm run --silent build

home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
bwrap --dev-bind / / --unshare-net --die-with-parent \
  env -i PATH="$PATH" HOME="$home" NO_COLOR=1 node_modules/.bin/vitest run --project agents "$@"
