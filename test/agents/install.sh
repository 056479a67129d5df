#!/bin/sh
# Installs the pinned agent programs. Only the two install scripts that put a program in place are run.
set -eu
cd "$(dirname "$0")"
cmp -s package-lock.json node_modules/.installed && exit
# Not `npm ci`, which wants the lock to list the programs' builds for every other platform too.
npm install --no-save --ignore-scripts --no-audit --no-fund
node node_modules/@anthropic-ai/claude-code/install.cjs
(cd node_modules/opencode-ai && node postinstall.mjs)
cp package-lock.json node_modules/.installed
