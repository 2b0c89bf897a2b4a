#!/usr/bin/env bash
# usage: scripts/fuzz.sh [MINUTES [TARGET...]]
# Builds the targets of tests/fuzz, and runs each for MINUTES (10) of CPU time or until it fails.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

seconds=$((${1:-10} * 60))
targets=("${@:2}")
((${#targets[@]})) || mapfile -t targets < <(basename -s .dict tests/fuzz/dictionaries/*.dict)

install_packages build sanitize
build asan "${targets[@]/%/_fuzzer}"

# In memory, files cost the targets that write them no sync.
scratch=$(mktemp -d -p /dev/shm)
trap 'jobs -pr | xargs -r kill; rm -rf "$scratch"' EXIT

for target in "${targets[@]}"; do
  folder=build-asan/fuzz/$target
  mkdir -p "$folder/corpus"
  TMPDIR=$scratch HOPGRAPH_FUZZ_SEEDS=$folder/corpus UBSAN_OPTIONS=print_stacktrace=1 \
    "build-asan/tests/fuzz/${target}_fuzzer" -dict="tests/fuzz/dictionaries/$target.dict" \
    -max_len=2048 -timeout=30 -print_final_stats=1 -artifact_prefix="$folder/" "$folder/corpus" \
    2>"$folder/log" &
  # libFuzzer's own limit is on elapsed time. It ends in good order on SIGUSR1.
  while used=$(ps -o cputimes= -p $!); do
    if ((used >= seconds)); then
      kill -USR1 $!
      break
    fi
    sleep 1
  done
  if ! wait $!; then
    tail -n 80 "$folder/log" >&2
    exit 1
  fi
  echo "$target: $(awk '/number_of_executed_units/ { print $2 }' "$folder/log") inputs in $((used)) s"
done
