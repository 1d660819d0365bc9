#!/bin/sh
# Installs the Debian 12 packages that building needs, and those for each make goal named.
# usage: install-deps.sh [GOAL...]
set -eu

packages="gcc libc6-dev make pkg-config libcapstone-dev libdw-dev libelf-dev libiberty-dev liblzma-dev libxxhash-dev libyajl-dev libyaml-dev libzstd-dev uthash-dev zlib1g-dev"
flamegraph="libdevel-nytprof-perl"
unit="libcriterion-dev bsdutils jq time zstd"
xray="clang-22 libclang-rt-22-dev llvm-22 g++"
# Other builds of Node.js bring their own npm, which Debian's conflicts with.
node=
command -v npm >/dev/null || node="nodejs npm ca-certificates"

for goal; do
    case $goal in
    demo) packages="$packages $flamegraph" ;;
    test-unit | sanitize) packages="$packages $unit" ;;
    fuzz | tsan) packages="$packages $unit clang-22 libclang-rt-22-dev" ;;
    deb) packages="$packages dpkg-dev" ;;
    test | test-real)
        packages="$packages $unit $xray $flamegraph clang-14 libclang-rt-14-dev lld-22"
        packages="$packages graphviz parallel uftrace chromium golang-go protobuf-compiler nlohmann-json3-dev"
        packages="$packages dpkg-dev bash-completion groff-base libbz2-dev xz-utils $node"
        packages="$packages rustc-web libboost-context-dev qemu-user g++-aarch64-linux-gnu"
        packages="$packages libc6-dev-riscv64-cross libgcc-12-dev-riscv64-cross"
        ;;
    lint | format) packages="$packages $unit clang clang-format clang-tidy flake8 mypy $node g++-aarch64-linux-gnu" ;;
    bench) packages="$packages $xray python3 time duktape-dev libstb-dev nlohmann-json3-dev uftrace zstd tcl xz-utils" ;;
    esac
done

is_installed() {
    dpkg-query -W -f '${Status}' "$1" 2>/dev/null | grep -q 'ok installed'
}

missing=
for package in $packages; do
    is_installed "$package" || missing="$missing $package"
done
# Its versions conflict, so one that is new enough stays.
lacks_cxxabi=
is_installed libc++abi-22-dev || is_installed libc++abi-19-dev || lacks_cxxabi=yes
[ -n "$missing$lacks_cxxabi" ] || exit 0

sudo=
[ "$(id -u)" = 0 ] || sudo=sudo
$sudo apt-get update -qq
llvm=22
apt-cache show clang-22 >/dev/null 2>&1 || llvm=19
case $llvm$missing in 19*-22*)
    echo "$0: apt has no LLVM 22; on Debian 12, add bookworm-security to its sources" >&2
    exit 1
    ;;
esac
[ -z "$lacks_cxxabi" ] || missing="$missing libc++abi-$llvm-dev"
# shellcheck disable=SC2086
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
