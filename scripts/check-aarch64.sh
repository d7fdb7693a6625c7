#!/bin/sh
# Cross-compiles all that `make` builds for aarch64 Linux, and runs the unit tests under qemu-user.
# The arm64 libraries are unpacked into a folder of their own, so the system's packages stay as
# they are. Usage: scripts/check-aarch64.sh [FOLDER]   (default: build-aarch64)
set -eu
cd "$(dirname "$0")/.."
work=$(realpath -m "${1:-build-aarch64}")
sysroot=$work/sysroot
scripts/install-packages.sh build aarch64

arm64_apt() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 \
        -o Dir::State="$work/apt" -o Dir::State::status=/dev/null -o Dir::Cache="$work/apt" \
        -o Debug::NoLocking=true -o APT::Sandbox::User="$(id -un)" "$@"
}

if [ ! -d "$sysroot" ]; then
    mkdir -p "$work/apt/lists/partial" "$work/apt/archives/partial"
    libraries=$(awk '($1 == "build" || $1 == "test") && $2 ~ /-dev$/ && $2 !~ /newlib|dpkg/ {
        print $2 }' scripts/packages.txt)
    arm64_apt update
    # shellcheck disable=SC2086 # one word a package
    arm64_apt install --download-only --yes --no-install-recommends $libraries
    for package in "$work"/apt/archives/*.deb; do
        dpkg-deb --extract "$package" "$sysroot.partial"
    done
    # An absolute link would lead out of the folder, to the host's own library.
    find "$sysroot.partial" -type l -lname '/*' | while read -r link; do
        ln -sfn "$sysroot$(readlink "$link")" "$link"
    done
    mv "$sysroot.partial" "$sysroot"
fi

cat > "$work/cross.ini" <<END
[binaries]
c = ['aarch64-linux-gnu-gcc', '--sysroot=$sysroot']
ar = 'aarch64-linux-gnu-ar'
strip = 'aarch64-linux-gnu-strip'
pkgconfig = 'pkg-config'
exe_wrapper = ['qemu-aarch64', '-L', '$sysroot']

[properties]
sys_root = '$sysroot'
pkg_config_libdir = ['$sysroot/usr/lib/aarch64-linux-gnu/pkgconfig', '$sysroot/usr/share/pkgconfig']

[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
END

# Some unit tests run the demo firmware in build/firmware.
make all
[ -f "$work/build/build.ninja" ] || meson setup --cross-file "$work/cross.ini" "$work/build"
ninja -C "$work/build" -k 0
meson test -C "$work/build" --timeout-multiplier 10 --print-errorlogs
