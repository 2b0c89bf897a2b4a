#!/usr/bin/env bash
# Installs what is missing and leaves an optimised build/hopgraph, ready for `cmake --install`.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

install_packages build
build release hopgraph hopgraph_archive
