#!/bin/sh
# Turns a real log into a timeline, totals and a flame graph.
# usage: demo.sh BUILD_DIRECTORY
set -eu
trieconv=$1/trieconv
out=$1/demo
log=fixtures/clang22/serve.fdr
program=fixtures/clang22/calc
flamegraph=$(command -v flamegraph.pl || dpkg -L libdevel-nytprof-perl | grep '/flamegraph.pl$')
mkdir -p "$out"

set -x
"$trieconv" convert $log -m $program -o "$out/trace.json"
"$trieconv" convert $log -m $program --format totals -o "$out/totals.json"
"$trieconv" stack $log -m $program --merge-threads -o "$out/stacks.folded"
"$trieconv" stack $log -m $program --format html -o "$out/flame.html"
perl "$flamegraph" --countname ns "$out/stacks.folded" >"$out/flame.svg"
set +x

echo
echo "Open $out/flame.html or $out/flame.svg in a browser."
echo "Open $out/trace.json or $out/totals.json at https://ui.perfetto.dev."
