#!/usr/bin/env bash
# Installs what is missing and leaves an optimised build/hopgraph.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

install_packages build
build release hopgraph
