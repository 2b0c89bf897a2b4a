#!/usr/bin/env bash
# Compares hopgraph with Virtuoso, Oxigraph, Ladybug and Dgraph. --help lists the options.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

install_packages build bench
use_python_tools
pip install --quiet --disable-pip-version-check -r bench/requirements.txt >&2
build release hopgraph generate_social >&2
exec python -m bench "$@"
