#!/usr/bin/env bash
# Checks formatting, layering, types and clang-tidy, and reports every check that fails.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

install_packages build lint
use_python_tools
install_node_modules console
build release all # clang-tidy needs the generated headers.
python clients/python/hatch_build.py # mypy checks the client against these stubs.

failed=()
check() { "$@" || failed+=("$*"); }

mapfile -t cpp_files < <(git ls-files '*.cc' '*.h')
mapfile -t shell_files < <(git ls-files '*.sh' .ci/run)
format_cpp() { clang-format-16 --dry-run --Werror "${cpp_files[@]}"; }

check format_cpp
check python scripts/check_layers.py
check shellcheck --external-sources "${shell_files[@]}"
check ruff check
check ruff format --check
check mypy
check npm run --silent --prefix console lint
check python scripts/clang_tidy.py

if ((${#failed[@]})); then
  printf 'Failed: %s\n' "${failed[@]}" >&2
  exit 1
fi
