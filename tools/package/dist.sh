#!/bin/bash
# Packs the source tree, as it is on disk, into OUTPUT_DIRECTORY/trieconv-VERSION.tar.gz.
# usage: dist.sh VERSION OUTPUT_DIRECTORY
set -euo pipefail
name=trieconv-$1
tarball=$2/$name.tar.gz
sources=(.ci .clang-* .git[ai]* Makefile README.md docs fixtures include src tests tools)

if [ -e .git ]; then
    list_sources() { git ls-files -z --cached --others --exclude-standard -- "${sources[@]}"; }
    : "${SOURCE_DATE_EPOCH:=$(git log -1 --format=%ct)}"
else
    list_sources() { find "${sources[@]}" -name node_modules -prune -o ! -type d -print0; }
    : "${SOURCE_DATE_EPOCH:=$(date -r Makefile +%s)}"
fi

# Order, owners, modes and times are fixed, so the same sources give the same bytes.
mkdir -p "$2"
list_sources | LC_ALL=C sort -z |
    tar --create --null --files-from - --transform "s|^|$name/|S" --mtime "@$SOURCE_DATE_EPOCH" \
        --owner 0 --group 0 --numeric-owner --mode u+w,go=rX |
    gzip -9n >"$tarball.part"
mv "$tarball.part" "$tarball"
echo "$tarball"
