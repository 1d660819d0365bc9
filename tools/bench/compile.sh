#!/usr/bin/env bash
# Compiles the orders workload many ways with -ftime-trace, which leaves over 300 MB of traces.
# usage: compile.sh DIRECTORY
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cd "$1"
for standard in 11 14 17 20; do
    for level in 0 1; do
        echo "-std=c++$standard -O$level -o orders-$standard-O$level.o"
    done
done | xargs -P "$(nproc)" -L 1 clang++-22 -c "$here/workloads/orders.cpp" -ftime-trace -ftime-trace-granularity=0
rm ./*.o
touch compiled
