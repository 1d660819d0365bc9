#!/bin/bash
# Makes a Debian package of the tree that `make install` left in ROOT, which must end in
# debian/trieconv: dpkg's tools expect that layout. DEBFULLNAME and DEBEMAIL name the maintainer.
# usage: deb.sh VERSION ROOT OUTPUT_DIRECTORY CXXABI_ARCHIVE
set -euo pipefail
umask 022
version=$1
root=$(realpath "$2")
output=$(realpath "$3")
cxxabi_package=$(dpkg-query -S "$4" | cut -d : -f 1)
templates=$(dirname "$(realpath "$0")")
libdir=$root/usr/lib/$(dpkg-architecture -q DEB_HOST_MULTIARCH)
binaries=("$root/usr/bin/trieconv" "$libdir"/libtrieconv.so.* "$libdir"/trieconv/*.so)

strip --strip-unneeded --remove-section .comment "${binaries[@]}"
strip --strip-debug --remove-section .comment "$libdir/libtrieconv.a"
gzip -9n "$root/usr/share/man/man1/trieconv.1"
install -m 644 "$templates/copyright" "$root/usr/share/doc/trieconv/"

mkdir "$root/DEBIAN"
echo "libtrieconv ${version%.*} trieconv (>= $version)" >"$root/DEBIAN/shlibs"
echo "activate-noawait ldconfig" >"$root/DEBIAN/triggers"
(cd "$root" && find usr -type f -print0 | LC_ALL=C sort -z | xargs -0 md5sum >DEBIAN/md5sums)

cd "$root/../.."
{ echo "Maintainer: ${DEBFULLNAME:-unnamed}${DEBEMAIL:+ <$DEBEMAIL>}" && cat "$templates/control"; } \
    >debian/control
# dpkg-gencontrol takes the version from a changelog.
printf 'trieconv (%s) unstable; urgency=medium\n\n  * Built from source.\n\n -- unnamed <>  %s\n' \
    "$version" "$(date -R)" >debian/changelog
dpkg-shlibdeps -O "${binaries[@]}" >debian/substvars
built_using=$(dpkg-query -W -f '${source:Package} (= ${source:Version}), ' libcapstone-dev libiberty-dev "$cxxabi_package")
dpkg-gencontrol -P"$root" -Vstatic:Built-Using="${built_using%, }"
dpkg-deb --root-owner-group --build "$root" "$output"
