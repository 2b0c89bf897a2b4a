#!/usr/bin/env bash
# Compares hopgraph with Virtuoso and Oxigraph. --help lists the options.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

install_packages build bench
use_python_tools
build release hopgraph generate_social >&2
exec python -m bench "$@"
