#!/usr/bin/env bash
# Joins a feed of events to a feed of weather reports, and prints the live result as it changes.
# usage: run.sh [HTTP_ADDRESS GRPC_ADDRESS], of a running `hopgraph serve`
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
hopgraph=${HOPGRAPH_BINARY:-$here/../../build/hopgraph}
http=${1:-127.0.0.1:8080}
grpc=${2:-127.0.0.1:9080}

work=$(mktemp -d)
started=()
trap 'kill "${started[@]}"; rm -r "$work"' EXIT
cd "$work"
cp "$here"/{events,weather}.csv .

curl -fsS -o /dev/null "http://$http/alter" --data-binary @"$here/schema.dql"
for feed in events weather; do
  "$hopgraph" load --server "$grpc" --follow $feed.csv &
  started+=($!)
done
exec 3< <(exec curl -fsSN "http://$http/subscribe" -d format=csv --data-urlencode query@"$here/rainy-day.rq")
started+=($!)

# Prints results until one has so many rows.
await() {
  local rows=-1 line
  while IFS= read -r -t 60 -u 3 line; do
    case $line in
      "data: title") rows=0 ;;
      data:*) echo "  ${line#data: }" && rows=$((rows + 1)) ;;
      "") ((rows == $1)) && return ;;
    esac
  done
  return 1
}

await 0
until curl -fsS "http://$http/sparql" --data-urlencode 'query=ASK { <urn:data:event/4> ?p ?o }' |
  grep -q true; do sleep 0.1; done

echo "It starts to rain:"
echo "SFO,San Francisco,rain" >>weather.csv
await 2
echo "An event is announced:"
echo "5,Matinee at the Castro,San Francisco,true" >>events.csv
await 3
echo "The sky clears:"
echo "SFO,San Francisco,clear" >>weather.csv
await 0
echo "  (nothing)"
