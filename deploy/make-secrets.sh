#!/bin/sh
# usage: make-secrets.sh FOLDER SERVER_NAMES NODE_NAMES
# Makes what FOLDER lacks of a cluster's credentials and certificates, laid out as the Helm chart's
# Secrets are. Names are as OpenSSL takes them, such as DNS:localhost,IP:127.0.0.1.
set -eu
[ $# = 3 ] || { sed -n 's/^# usage/usage/p' "$0" >&2 && exit 2; }
umask 077
mkdir -p "$1"
cd "$1"

make_credentials() {
  for file in access-key root-password metrics-token; do
    openssl rand -hex -out "$1/$file" 32
  done
}

issue() {
  openssl req -x509 -nodes -days 3650 -newkey ec -pkeyopt ec_paramgen_curve:P-256 "$@"
}

# The authority signs this one certificate, so its key is not kept.
make_tls() {
  issue -subj "/CN=hopgraph $2 authority" -out "$1/ca.crt" -keyout "$1/ca.key" \
    -addext keyUsage=critical,keyCertSign
  issue -subj "/CN=hopgraph $2" -out "$1/tls.crt" -keyout "$1/tls.key" \
    -CA "$1/ca.crt" -CAkey "$1/ca.key" -addext basicConstraints=CA:FALSE -addext "subjectAltName=$3"
  rm "$1/ca.key"
}

# unless_present NAME FUNCTION ARGUMENT...: the subfolder NAME appears only once it is complete.
unless_present() {
  name=$1 make=$2
  shift 2
  [ ! -d "$name" ] || return 0
  mkdir -p "$name.new"
  "$make" "$name.new" "$@"
  mv "$name.new" "$name"
}

unless_present credentials make_credentials
unless_present server-tls make_tls server "$2"
unless_present node-tls make_tls node "$3"
