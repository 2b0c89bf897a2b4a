# shellcheck shell=bash
# Sourced by the other scripts. Moves to the root of the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# With paths relative to the checkout, clones in other folders share ccache's objects.
export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1

# install_packages JOB...: installs what packages.txt lists for these jobs, if any is missing.
install_packages() {
  local job packages package missing=() as_root=()
  while read -r job packages; do
    [[ " $* " == *" $job "* ]] || continue
    for package in $packages; do
      if [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>&1) != installed* ]]; then
        missing+=("$package")
      fi
    done
  done <scripts/packages.txt
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}"
}

# Puts the pinned Python tools, in .venv, first on the PATH.
use_python_tools() {
  if ! cmp -s requirements-dev.txt .venv/installed.txt; then
    python3 -m venv --clear .venv
    .venv/bin/pip install --quiet --disable-pip-version-check -r requirements-dev.txt
    cp requirements-dev.txt .venv/installed.txt
  fi
  export PATH=$PWD/.venv/bin:$PATH
}

# install_node_modules FOLDER: installs what its lock file pins, and Debian's Node.js unless there
# is one on the PATH.
install_node_modules() {
  local folder=$1
  { command -v node && command -v npm; } >/dev/null || install_packages node
  if ! cmp -s "$folder/package-lock.json" "$folder/node_modules/installed.json"; then
    npm ci --prefix "$folder" --include=dev --ignore-scripts --no-audit --no-fund --loglevel=error
    cp "$folder/package-lock.json" "$folder/node_modules/installed.json"
  fi
}

# Installs the pinned helm, kubectl and kube-apiserver for the chart's tests. Debian packages neither
# them nor micromamba, and without it those tests are skipped.
install_kubernetes_tools() {
  local folder=$PWD/.cache/kubernetes
  local packages=(kubernetes-helm=4.2.0 kubernetes-client=1.34.3 kubernetes-server=1.34.3)
  if ! command -v micromamba >/dev/null; then
    echo "Put micromamba on the PATH to test the Helm chart too." >&2
  elif ! cmp -s <(echo "${packages[*]}") "$folder/installed.txt"; then
    rm -rf "$folder"
    micromamba create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge \
      "${packages[@]}"
    echo "${packages[*]}" >"$folder/installed.txt"
  fi
}

# build PRESET TARGET...: HOPGRAPH_CONSOLE=OFF leaves out the web console, and so needs no Node.js.
build() {
  local console=${HOPGRAPH_CONSOLE:-ON}
  [[ ${console^^} == OFF ]] || install_node_modules console
  cmake --preset "$1" -DHOPGRAPH_CONSOLE="$console" --log-level=WARNING >/dev/null
  cmake --build --preset "$1" --parallel "$(nproc)" --target "${@:2}"
}
