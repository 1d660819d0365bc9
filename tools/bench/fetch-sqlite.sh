#!/usr/bin/env bash
# Leaves sqlite3.c, sqlite3.h and shell.c in the current directory. No Debian binary package has
# them, so this takes the source package from the machine's own archive, and changes no apt setting.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/lists/partial"
# shellcheck disable=SC2016
apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' 'Label: Debian' |
    sort -u >"$work/sources.list"
apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=/dev/null
    -o "Dir::State::Lists=$work/lists" -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache=)
(
    cd "$work"
    "${apt[@]}" update
    "${apt[@]}" source --download-only sqlite3
    tar -xf sqlite3_*.orig.tar.xz --strip-components=1
    ./configure
    make sqlite3.c shell.c
) >/dev/null
cp "$work"/{sqlite3.c,sqlite3.h,shell.c} .
