#!/bin/bash
# usage: record.sh DIRECTORY [ROUNDS]
# Builds and runs each program, leaving NAME-O1, NAME-O1.log, NAME-O1.truth and the same for O2.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
mkdir -p "${1:?usage: record.sh DIRECTORY [ROUNDS]}"
cd "$1"
rounds=${2:-}

record() {
    local level=$1 source name compiler
    for source in "$here"/tune_*.c* "$here"/aside_*.c*; do
        name=$(basename "${source%.*}")$level
        [[ $source == *.c ]] && compiler=clang-22 || compiler=clang++-22
        $compiler "$@" -fxray-instrument -fxray-instruction-threshold=1 "$source" truth.o -o "$name"
        TRUTH_BASE=$name "./$name" ${rounds:+"$rounds"} >/dev/null
    done
}

clang-22 -O2 -fxray-instrument -fxray-instruction-threshold=1000000 -fxray-ignore-loops \
    -c "$here/truth.c" -o truth.o
record -O1 -fno-inline &
first=$!
record -O2 &
second=$!
status=0
wait $first || status=$?
wait $second || status=$?
exit $status
