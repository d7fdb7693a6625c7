#!/bin/sh
# Installs what is missing of the groups named, such as "build test", from packages.txt.
set -eu
list=$(dirname "$0")/packages.txt
wanted=$(for group in "$@"; do awk -v group="$group" '$1 == group { print $2 }' "$list"; done)

if ! command -v dpkg-query >/dev/null 2>&1; then
    echo "This is not Debian or Ubuntu. If a step fails, install the equivalents of:" >&2
    echo "$wanted" | xargs >&2
    exit 0
fi

# shellcheck disable=SC2086 # one word a package
installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' $wanted 2>/dev/null || true)
missing=
for package in $wanted; do
    echo "$installed" | grep -qxF "installed $package" && continue
    # A Node.js from elsewhere, such as nvm, serves as well.
    case $package in nodejs | npm) command -v npm >/dev/null 2>&1 && continue ;; esac
    missing="$missing $package"
done
[ -n "$missing" ] || exit 0

as_root=
if [ "$(id -u)" -ne 0 ]; then
    if ! command -v sudo >/dev/null 2>&1 ||
        ! sudo -p "Password for %p, to install packages: " apt-get --version >/dev/null; then
        echo "Packages are missing. As root, run:" >&2
        echo "apt-get update && apt-get install --no-install-recommends$missing" >&2
        exit 1
    fi
    as_root=sudo
fi
echo "Installing$missing"
$as_root apt-get -o DPkg::Lock::Timeout=300 update -qq
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get -o DPkg::Lock::Timeout=300 install -y -qq --no-install-recommends $missing
