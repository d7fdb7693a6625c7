#!/bin/sh
# install.sh install|uninstall, with PREFIX and perhaps DESTDIR in the environment.
# The tree works wherever it lies, so it is staged and copied, and the build is never reconfigured.
set -eu
cd "$(dirname "$0")/.."
case $PREFIX in
"~"/*) PREFIX=$HOME${PREFIX#"~"} ;; # some shells leave the ~ in PREFIX=~/.local
esac
root=${DESTDIR:-}$PREFIX
list=share/swoscope/installed-files
umask 022

remove_installed() (
    cd "$root"
    xargs -r -d '\n' rm -f -- <"$list"
    rm -rf lib/python3*/*-packages/swoscope/__pycache__
    for own in lib/python3*/*-packages/swoscope* include/swoscope lib/swoscope share/swoscope share/doc/swoscope; do
        [ ! -d "$own" ] || find "$own" -depth -type d -empty -delete
    done
)

# Debian's Python looks in a different folder under each prefix.
stage_python() {
    minor=$(/usr/bin/python3 -c 'import sys; print(sys.version_info.minor)')
    case $PREFIX in
    /usr) site=$1/lib/python3/dist-packages ;;
    /usr/local) site=$1/lib/python3.$minor/dist-packages ;;
    *) site=$1/lib/python3.$minor/site-packages ;;
    esac
    version=$(build/swoscope --version | cut -d ' ' -f 2)
    about=$site/swoscope-$version.dist-info
    mkdir -p "$site/swoscope" "$about"
    cp python/swoscope/*.py python/swoscope/py.typed "$site/swoscope"
    printf 'Metadata-Version: 2.1\nName: swoscope\nVersion: %s\n' "$version" >"$about/METADATA"
    printf '[pytest11]\n%s = %s\n' swoscope.pytest_plugin swoscope.pytest_plugin \
        >"$about/entry_points.txt"
}

copy_staged() {
    stage=$(mktemp -d)
    trap 'rm -rf "$stage" build/meson-logs/install-log.txt' EXIT
    DESTDIR=$stage meson install -C build --no-rebuild --quiet ${STRIP:+--strip}
    tree=$(dirname "$(find "$stage" -type d -name bin)")
    stage_python "$tree"
    : >"$tree/$list"
    (cd "$tree" && find . ! -type d | sort >"$list")
    [ ! -f "$root/$list" ] || remove_installed
    tar -C "$tree" -cf - -T "$tree/$list" | tar -C "$root" -xf - --no-same-owner \
        --keep-directory-symlink
}

if [ "$1" = uninstall ] && [ ! -f "$root/$list" ]; then
    echo "Nothing was installed in $root by make install. Give the same PREFIX as then." >&2
    exit 1
fi
if ! mkdir -p "$root" 2>/dev/null || [ ! -w "$root" ]; then
    echo "You may not write to $root. Use sudo, or: make $1 PREFIX=~/.local" >&2
    exit 1
fi

if [ "$1" = uninstall ]; then
    remove_installed
    echo "Removed swoscope from $root"
else
    copy_staged
    [ -n "${DESTDIR:-}" ] || echo "Installed. Try: $root/bin/swoscope demo"
fi
case $root in
/usr | /usr/local) [ "$(id -u)" -ne 0 ] || PATH=$PATH:/sbin ldconfig ;;
esac
