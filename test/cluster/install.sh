#!/bin/sh
# Fetches Temporal's command line, which has the dev server, from conda-forge (570 MB).
set -eu
cd "$(dirname "$0")"
[ -x .cache/bin/temporal ] && exit
command -v micromamba > /dev/null || { echo 'This suite needs micromamba, to install Temporal.' >&2; exit 1; }
micromamba create --yes --quiet --prefix "$PWD/.cache" --channel conda-forge temporalio-cli=1.7.0
