# shellcheck shell=bash
# Sourced by the other scripts. Each function installs only what is missing.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export target=${CARGO_TARGET_DIR:-$PWD/target}

# Where there is no apt, the caller installs the same programs by other means.
debian_packages() {
    command -v apt-get > /dev/null || return 0
    local package missing=() as_root=(env DEBIAN_FRONTEND=noninteractive)
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2> /dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
    "${as_root[@]}" apt-get update -q
    "${as_root[@]}" apt-get install -qy --no-install-recommends "${missing[@]}"
}

need() {
    command -v "$1" > /dev/null || { echo "$1 is not on the PATH: $2" >&2 && exit 1; }
}

rust_tools() {
    need cargo "install Rust 1.95 or later from https://rustup.rs"
    debian_packages build-essential
}

python_tools() {
    python3 -c 'import ensurepip' 2> /dev/null || debian_packages python3-venv
    [[ -x .venv/bin/pip ]] || python3 -m venv .venv
    export VIRTUAL_ENV=$PWD/.venv PATH=$PWD/.venv/bin:$PATH
    pip install --quiet "$@"
}

node_tools() {
    need npm "install Node 20 or later from https://nodejs.org"
    [[ node_modules/.package-lock.json -nt package-lock.json ]] || npm ci --ignore-scripts --no-audit --no-fund
}
