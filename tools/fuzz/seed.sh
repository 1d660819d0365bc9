#!/bin/sh
# Gives each fuzzer's corpus its first inputs, most of them made from the fixtures.
# usage: seed.sh TRIECONV CLANG DIRECTORY
set -eu
trieconv=$(realpath "$1")
clang=$2
fixtures=$(realpath "$(dirname "$0")/../../fixtures")
logs=$fixtures/clang22
mkdir -p "$3"
cd "$3"
mkdir -p basic sampled fdr packed profiling yaml json folded stream map name

convert() {
    "$trieconv" convert --quiet -m "$logs/calc" --names short "$@"
}

cp "$logs"/*.basic basic
cp "$logs"/*.fdr fdr
cp "$fixtures"/fuzz/*.fdr fdr
cp "$fixtures"/fuzz/*.basic basic
cp "$logs/serve.profile" profiling
cp "$fixtures"/packed/*.packed packed

printf '\0\207\1\0\1\5\1\0\3\200\2\0\0\201\0\3' >sampled/threads
printf '\0\207\1\0\0\40\20\5\3\10\10\6' >sampled/fork

# What no small fixture holds: arguments, payloads, a second process, a frame that was skipped.
cat >yaml/typed <<'END'
header: {version: 3, type: 0, constant-tsc: true, nonstop-tsc: no, cycle-frequency: 0x3b9aca00}
records:
- {kind: function-enter, func-id: 1, function: main, tsc: 10, thread: 1, process: 1, cpu: 2}
- {kind: function-enter-arg, func-id: 2, args: [1, -2], tsc: 20, thread: 1, process: 1}
- {kind: custom-event, data: !!binary /wA=, tsc: 30, thread: 1, process: 1}
- {kind: typed-event, type: 7, data: "\u00e9", tsc: 40, thread: 1, process: 1}
- {kind: function-exit, func-id: 1, tsc: 5000, thread: 1, process: 1}
- {kind: function-tail-exit, func-id: 3, tsc: 60}
END
cat >json/scopes <<'END'
{"traceEvents":[{"ph":"X","pid":1,"tid":1,"ts":1.5,"dur":2e1,"name":"a","args":{"detail":"\ud83d\ude00"}},
{"ph":"X","pid":1,"tid":1,"ts":2,"dur":30,"name":"b"},{"ph":"i","pid":"p","tid":"t","ts":"3","name":"c"},
{"ph":"b","pid":1,"tid":1,"ts":2,"id":0,"cat":"Source","name":"Source"},
{"ph":"e","pid":1,"tid":1,"ts":3,"id":0,"cat":"Source","name":"Source"},
{"ph":"X","pid":1,"tid":2,"ts":0,"dur":20,"name":"Total a","args":{"count":1,"avg ms":0}},
{"ph":"M","pid":1,"tid":1,"name":"thread_name","args":{"name":"n"}}],"beginningOfTime":1700000000000000}
END
for log in "$logs/exit.basic" "$logs/fork.basic" "$logs/throw.basic" yaml/typed; do
    name=$(basename "$log").seed
    convert "$log" -f packed -o "packed/$name"
    convert "$log" -f raw -o "basic/$name"
    convert "$log" -f yaml -o "yaml/$name"
    convert "$log" -f folded -o "folded/$name"
    convert "$log" -o "json/$name"
    convert "$log" --events complete --totals -o "json/complete-$name"
    convert "$log" -f raw -o "stream/$name.gz"
    convert "$log" -f folded -o "stream/$name.zst"
done
convert json/scopes -f packed -o packed/scopes
convert "$logs/ring.fdr" -f packed -o packed/ring
cat stream/*.seed.gz >stream/members
cat stream/*.seed.zst >stream/frames
printf 'main;caf\303\251;\360\237\230\200 1\n' | iconv -f UTF-8 -t UTF-16 >stream/utf16

# The fixtures' program is too large to mutate well.
# program TARGET FLAG...
program() {
    target=$1
    shift
    echo 'static void inner(void) {} int main(void) { inner(); }' |
        "$clang" "--target=$target" -fxray-instrument -fxray-instruction-threshold=1 \
            -fno-xray-link-deps -nostdlib -fuse-ld=lld "$@" -xc - -o "map/$target"
}
program x86_64-linux -gline-tables-only -Wl,-e,main,--build-id,-N -static
program mips-linux -Wl,-e,main,-N,--unresolved-symbols=ignore-all -static
program aarch64-linux -shared -fPIC -Wl,-N
program x86_64-apple-macos11 -Wl,-undefined,dynamic_lookup
program riscv64-linux -c -w
# A sled of version 1, whose addresses are left to dynamic relocations.
"$clang" --target=x86_64-linux -shared -nostdlib -fuse-ld=lld -Wl,-N -xassembler - -o map/relocated <<'END'
.globl main
.type main, @function
main: ret
.section xray_instr_map, "aw"
.quad main, main, 0x10000, 0
END
"$trieconv" extract --symbolize map/x86_64-linux -o map/yaml

nm --format=just-symbols "$logs/calc" | grep '^_Z' | sed -n '1~8p' | split -l 1 - name/symbol-
printf '_RNvC1a1fINvC1a1gFG0_EuE' >name/binder
printf '_Z1fIJiiEEvDp1AIT_E%s' "$(printf 'S1_IRS0_E%.0s' $(seq 20))" >name/watched
printf '_RINvCs1234_4demo5parsehEB2_' >name/rust
printf '_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE' >name/old-rust
printf 'bool A::operator<<int>(B<int>) const requires C<T>::\047lambda\047(char)[abi:x] \303\251' >name/demangled
truncate -s -1 name/symbol-*
