#!/usr/bin/env bash
# Builds hopgraph, loads a small graph and finds the people in San Francisco who eat sushi.
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

scripts/build.sh
install_packages demo
store=$(mktemp -d)
trap 'rm -rf "$store"' EXIT

build/hopgraph load --data "$store" examples/people.ttl
printf '\n%s\n\n' "$(<examples/sushi.rq)"
build/hopgraph query --data "$store" --profile --file examples/sushi.rq
