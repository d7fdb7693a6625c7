#!/bin/sh
# Packs the build as swoscope_VERSION_ARCH.deb, in the folder named, for this release of Debian.
set -eu
out=$(realpath "$1")
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
umask 022
root=$work/debian/swoscope
version=$(build/swoscope --version | cut -d ' ' -f 2)
architecture=$(dpkg --print-architecture)

PREFIX=/usr DESTDIR=$root STRIP=yes scripts/install.sh install
cp packaging/control "$work/debian/control"
maintainer=${DEBFULLNAME:-$(id -un)}\ \<${DEBEMAIL:-$(id -un)@localhost}\>
date=$(date -R -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}")
cd "$work"
sed -i "1a Maintainer: $maintainer" debian/control
printf 'swoscope (%s) unstable; urgency=medium\n\n  * Built with make deb.\n\n -- %s  %s\n' \
    "$version" "$maintainer" "$date" >debian/changelog

# Where Debian differs from a plain prefix.
share=$root/usr/share
rm "$share/swoscope/installed-files"
mv "$share/zsh/site-functions" "$share/zsh/vendor-completions"
gzip -9n "$share/man/man1/swoscope.1"
gzip -9n <debian/changelog >"$share/doc/swoscope/changelog.gz"
find "$root" -type f -name '*.so*' -exec chmod 644 {} +

mkdir "$root/DEBIAN"
echo "activate-noawait ldconfig" >"$root/DEBIAN/triggers"
echo "libswoscope 0 swoscope (>= $version)" >"$root/DEBIAN/shlibs"
(cd "$root" && find usr -type f -exec md5sum {} + >DEBIAN/md5sums)
find "$root/usr/bin" "$root/usr/lib" -type f ! -name '*.pc' -exec dpkg-shlibdeps {} +
dpkg-gencontrol -P"$root"
package=$out/swoscope_${version}_$architecture.deb
dpkg-deb --root-owner-group --build "$root" "$package" >/dev/null
echo "Install it with: sudo apt install $package"
