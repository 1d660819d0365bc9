#!/usr/bin/env bash
# Builds four real programs with XRay and records large logs of each, and tenfold ones of two:
# about 12 GB.
# usage: record.sh DIRECTORY
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cd "$1"

xray=(-g -fno-inline -fxray-instrument -fxray-instruction-threshold=1)
duktape=/usr/share/duktape
clang-22 -O1 -c "$here/../flight.c"
clang-22 -O2 "${xray[@]}" -c "$here/workloads/images.c"
clang-22 -O2 "${xray[@]}" -I$duktape -c "$here/workloads/script.c" $duktape/duktape.c
clang++-22 -fxray-instrument flight.o images.o -o images
clang++-22 -fxray-instrument flight.o script.o duktape.o -o script
clang++-22 -O1 "${xray[@]}" flight.o "$here/workloads/orders.cpp" -o orders -pthread
"$here/fetch-sqlite.sh"
clang-22 -O2 -g -fxray-instrument -fxray-instruction-threshold=1 -w flight.o sqlite3.c shell.c -lm -o database

# record NAME.basic|NAME.fdr COMMAND...
record() {
    local log=$1 options="xray_logfile_base=new."
    shift
    if [[ $log == *.basic ]]; then
        XRAY_OPTIONS="$options patch_premain=true xray_mode=xray-basic" \
            XRAY_BASIC_OPTIONS="func_duration_threshold_us=0 max_stack_depth=1000000" "$@"
    else
        XRAY_OPTIONS=$options \
            XRAY_FDR_OPTIONS="func_duration_threshold_us=0 buffer_size=1048576 buffer_max=2048" "$@"
    fi >/dev/null 2>&1
    mv new.* "$log"
}

for mode in basic fdr; do
    record images.$mode ./images 40
    record orders.$mode ./orders 4 64
    record script.$mode ./script 50
    record database.$mode ./database :memory: ".read $here/workloads/database.sql"
    record images-tenfold.$mode ./images 400
    record orders-tenfold.$mode ./orders 4 640
done
touch recorded
