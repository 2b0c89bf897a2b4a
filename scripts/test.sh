#!/usr/bin/env bash
# usage: scripts/test.sh [release|asan|tsan]
# Installs what is missing, builds everything, and runs the unit and integration tests.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

preset=${1:-release}
install_packages build package test
[[ $preset == release ]] || install_packages sanitize
use_python_tools
install_node_modules tests/integration/dgraph_js
install_kubernetes_tools
build "$preset" all

export HOPGRAPH_BINARY=$PWD/build/hopgraph
[[ $preset == release ]] || HOPGRAPH_BINARY=$PWD/build-$preset/hopgraph
export UBSAN_OPTIONS=print_stacktrace=1
export TSAN_OPTIONS="halt_on_error=1 suppressions='$PWD/tests/tsan-suppressions.txt'"

ctest --preset "$preset" --parallel "$(nproc)"
tests=()
if [[ $preset == tsan ]]; then
  tests=(tests/integration/{test_{races,replicas,moves,changes}.py,analytics})
fi
pytest --durations=5 "${tests[@]}"
