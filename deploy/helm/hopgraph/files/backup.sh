# shellcheck shell=sh
# usage: backup.sh FOLDER WEEKS OPTION...
# Adds a backup to this week's subfolder, and then removes all but the newest WEEKS of those.
set -eu
cd "$1"
weeks=$2
shift 2

hopgraph backup --to "$(date -u +%G-W%V)" "$@"

# A week in which every run failed has an empty folder, which must not displace a real one.
rmdir --ignore-fail-on-non-empty [0-9]*-W[0-9][0-9]
printf '%s\n' [0-9]*-W[0-9][0-9] | head -n "-$weeks" | xargs rm -rf
