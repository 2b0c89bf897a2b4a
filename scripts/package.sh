#!/usr/bin/env bash
# Installs what is missing, builds, and leaves the Debian packages in build/packages.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

install_packages build package
build release hopgraph hopgraph_archive
rm -rf build/packages
cpack --config build/CPackConfig.cmake -B build/packages
