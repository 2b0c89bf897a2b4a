#!/usr/bin/env bash
# Starts or stops a cluster on this machine: etcd, storage nodes and a coordinator.
set -euo pipefail

usage() {
  cat >&2 <<'USAGE'
usage: local-cluster.sh start [--nodes N] [--dir DIR] [--http HOST:PORT] [--grpc HOST:PORT]
                              [--base-port PORT] [--replicas N]
       local-cluster.sh stop [--dir DIR]

  --nodes      storage nodes (3)
  --replicas   copies of each tablet (1)
  --dir        holds the data, logs and pid files, and outlasts a stop (build/local-cluster)
  --http       the coordinator's HTTP address (127.0.0.1:8080)
  --grpc       the coordinator's gRPC address (127.0.0.1:9080)
  --base-port  etcd takes this port and the next, and the storage nodes those after (7070)
USAGE
  exit 2
}

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
binary=${HOPGRAPH_BINARY:-$root/build/hopgraph}
nodes=3
replicas=1
dir=$root/build/local-cluster
http=127.0.0.1:8080
grpc=127.0.0.1:9080
base_port=7070

fail() {
  echo "local-cluster.sh: $*" >&2
  exit 1
}

# Prints when a live process started, which tells it from a later one with the same pid.
started_at() {
  local stat fields
  stat=$(cat "/proc/$1/stat" 2>/dev/null) || return 1
  read -ra fields <<<"${stat##*) }"
  [[ ${fields[0]} != Z ]] && echo "${fields[19]}"
}

running() {
  [[ -f $dir/$1.pid && $(started_at "$(<"$dir/$1.pid")") == "$(<"$dir/$1.started")" ]]
}

launch() {
  local name=$1
  shift
  nohup "$@" </dev/null >>"$dir/$name.log" 2>&1 &
  started_at $! >"$dir/$name.started" || echo never >"$dir/$name.started"
  echo $! >"$dir/$name.pid"
}

# Prints the names of the processes that have pid files, etcd last.
launched() {
  local file
  for file in "$dir"/{coordinator,storage-*,etcd}.pid; do
    if [[ -f $file ]]; then basename "$file" .pid; fi
  done
}

stop() {
  local name deadline
  for name in $(launched); do
    if running "$name"; then kill "$(<"$dir/$name.pid")"; fi
    deadline=$((SECONDS + 20))
    while running "$name"; do
      if ((SECONDS > deadline)); then kill -9 "$(<"$dir/$name.pid")"; fi
      sleep 0.05
    done
    rm -f "$dir/$name.pid" "$dir/$name.started"
  done
}

give_up() {
  tail -n 20 "$dir/$1.log" >&2
  stop
  fail "$2; see $dir/$1.log"
}

# Succeeds once the coordinator reaches each of the storage nodes, at its own address.
ready() {
  local servers node
  servers=$(curl -fsS --noproxy '*' --max-time 5 "http://$http/cluster" 2>/dev/null) || return 1
  for ((node = 1; node <= nodes; node++)); do
    grep -q "\"127.0.0.1:$((base_port + 1 + node))\".*\"applied\"" <<<"$servers" || return 1
  done
}

start() {
  local name node
  [[ -x $binary ]] || fail "$binary is missing; run scripts/build.sh"
  command -v etcd >/dev/null || fail "etcd is missing; install Debian's etcd-server"
  command -v curl >/dev/null || fail "curl is missing"
  for name in $(launched); do
    if running "$name"; then fail "the cluster in $dir is running; stop it first"; fi
  done
  [[ ! -d $dir/storage-$((nodes + 1)) ]] ||
    fail "the cluster in $dir has more than $nodes storage nodes, and needs them all"
  # Otherwise the nodes could join somebody else's etcd.
  if (: <"/dev/tcp/127.0.0.1/$base_port") 2>/dev/null; then
    fail "port $base_port is in use; choose another --base-port"
  fi
  mkdir -p "$dir"

  local etcd=127.0.0.1:$base_port peer=http://127.0.0.1:$((base_port + 1))
  launch etcd etcd --data-dir="$dir/etcd" \
    --listen-client-urls="http://$etcd" --advertise-client-urls="http://$etcd" \
    --listen-peer-urls="$peer" --initial-advertise-peer-urls="$peer" \
    --initial-cluster="default=$peer" \
    --snapshot-count=1000 --pre-vote --quota-backend-bytes=$((2 << 30))
  for ((node = 1; node <= nodes; node++)); do
    launch "storage-$node" "$binary" storage --data "$dir/storage-$node" --etcd "$etcd" \
      --listen "127.0.0.1:$((base_port + 1 + node))" --replicas "$replicas"
  done
  launch coordinator "$binary" coordinator --etcd "$etcd" --http "$http" --grpc "$grpc"

  local deadline=$((SECONDS + 60))
  until ready; do
    for name in $(launched); do
      running "$name" || give_up "$name" "$name has exited"
    done
    ((SECONDS < deadline)) || give_up storage-1 "the storage nodes did not all join"
    sleep 0.1
  done
  echo "$nodes storage nodes are up: http://$http/sparql, gRPC at $grpc, data and logs in $dir"
}

[[ ${1-} == start || ${1-} == stop ]] || usage
action=$1
shift
while (($# > 0)); do
  (($# >= 2)) || usage
  case $1 in
    --nodes) nodes=$2 ;;
    --replicas) replicas=$2 ;;
    --dir) dir=$2 ;;
    --http) http=$2 ;;
    --grpc) grpc=$2 ;;
    --base-port) base_port=$2 ;;
    *) usage ;;
  esac
  shift 2
done
[[ $nodes =~ ^[1-9][0-9]?$ ]] || fail "--nodes takes a number from 1 to 99"
[[ $base_port =~ ^[1-9][0-9]{0,4}$ ]] || fail "--base-port takes a port number"
if [[ $action == start ]]; then start; else stop; fi
