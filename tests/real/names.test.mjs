// Names from every kind of binary that clang can instrument.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import {XRAY, lines, root, scratch, sh, trace, traceNames, write} from './support.mjs';

write('two.c', `static volatile int v;
  static void inner(void) { v++; }
  int main(void) { inner(); return 0; }`);
const namesIn = map => [...new Set(lines(sh(`trieconv extract -s ${map} | sed -n 's/.*function-name: \\([^, ]*\\).*/\\1/p'`)))];
// Each sled as its id, its offset in its function, and the rest of its line.
const sledsIn = map => [...sh(`trieconv extract -s ${map}`).matchAll(/id: (\d+), address: (\w+), function: (\w+), (.*)/g)]
  .map(([, id, address, start, rest]) => [id, address - start, rest]);
const functionsIn = arguments_ => JSON.parse(sh(`trieconv account -f json ${arguments_}`)).functions;
const placesIn = arguments_ => functionsIn(arguments_).map(f => `${f.name} ${f.file}:${f.line}`).sort();

for (const target of ['aarch64-linux', 'armv7-linux-gnueabihf', 'mips-linux', 'mips64el-linux', 'hexagon-linux',
                      'riscv32-linux', 'powerpc64le-linux', 'x86_64-apple-macos11', 'arm64-apple-macos11']) {
  test(`a binary for ${target} is read`, () => {
    const link = target.includes('apple')
      ? `ld64.lld-22 -arch ${target.split('-')[0]} -platform_version macos 11 11 -undefined dynamic_lookup`
      : 'ld.lld-22 -e main --unresolved-symbols=ignore-all';
    const keepsOffsets = target.startsWith('riscv') ? '-mno-relax' : '';
    sh(`clang-22 --target=${target} ${keepsOffsets} ${XRAY} -c two.c -o cross.o; ${link} cross.o -o cross`);
    assert.deepEqual(namesIn('cross'), ['main', 'inner']);
    assert.match(sh(`! trieconv stack ${root}/fixtures/clang22/exit.basic -m cross.o 2>&1`), /this is an object file/);
    if (!target.includes('apple'))
      assert.deepEqual(sledsIn('cross.o'), sledsIn('cross'));
  });
}

for (const linker of ['bfd', 'lld-22']) {
  test(`sleds of version 1 are read from a PIE linked by ${linker}`, () => {
    write('old.s', `.globl main\n.type main,@function\nmain: ret\n.type inner,@function\ninner: ret
      .section xray_instr_map,"aw"\n${['main', 'inner'].map(f => `.quad ${f}, ${f}\n.byte 0, 0, 1\n.zero 13`).join('\n')}
      .section .note.GNU-stack,""\n`);
    sh(`clang-22 -pie -fuse-ld=${linker} old.s -o old`);
    assert.deepEqual(namesIn('old'), ['main', 'inner']);
  });
}

test("an object file's map starts as llvm-xray's does, and goes on past the first function", () => {
  sh(`clang-22 ${XRAY} -c two.c; clang-22 ${XRAY} -ffunction-sections -c two.c -o sections.o`);
  assert.deepEqual(lines(sh('trieconv extract -s two.o')).slice(0, 3), lines(sh('llvm-xray-22 extract -s two.o')).slice(0, 3));
  assert.deepEqual(namesIn('sections.o'), ['main', 'inner']);
  assert.deepEqual(sledsIn('sections.o'), sledsIn('two.o'));
});

test('sleds of version 0 are read from an ARM library, whose relocations have no addends', () => {
  const functions = ['first', 'second', 'local'];
  write('arm.s', `.globl first, second\n${functions.map(f => `.type ${f},%function\n${f}: nop\nbx lr`).join('\n')}
    .section xray_instr_map,"aw"\n${functions.map(f => `.long ${f} + 4, ${f}\n.byte 1\n.zero 7`).join('\n')}`);
  sh('clang-22 --target=armv7-linux-gnueabihf -c arm.s; ld.lld-22 -shared arm.o -o arm.so');
  assert.deepEqual(namesIn('arm.so'), functions);
  assert.deepEqual(sledsIn('arm.so').map(([id, offset]) => `${id}+${offset}`), ['1+4', '2+4', '3+4']);
});

test('a typed-event sled is accepted', () => {
  write('typed.c', 'int main(void) { __xray_typedevent(7, "x", 1); return 0; }');
  assert.match(sh(`clang-22 ${XRAY} -fxray-always-emit-typedevents typed.c -o typed; trieconv extract typed`), /kind: typed-event/);
});

test('a stripped binary gets names and lines from its debug file', () => {
  sh(`clang-22 -g ${XRAY} two.c -o bare; objcopy --only-keep-debug bare bare.debug; strip bare`);
  const account = options => sh(`trieconv account -f csv bare.log ${options} 2>&1 || true`);
  trace('bare');
  assert.match(account('-m bare'), /is it stripped/);
  assert.match(account('-m bare.debug'), /this is a debug file/);
  assert.match(account('-m bare --debug-file bare.debug'), /"two.c:2:0","inner"/);
  assert.match(account('-m bare --debug-file typed'), /debug file of another build/);
  sh('objcopy --add-gnu-debuglink=bare.debug bare');
  assert.match(account('-m bare'), /"two.c:2:0","inner"/);
  fs.copyFileSync(`${scratch}/typed`, `${scratch}/bare.debug`);
  assert.match(account('-m bare'), /is it stripped/);
});

test('shared libraries have a map each', () => {
  for (const name of ['a', 'b'])
    sh(`echo 'void in_${name}(void) {}' | clang-22 ${XRAY} -fxray-shared -fPIC -shared -xc - -o lib${name}.so`);
  write('user.c', 'void in_a(void), in_b(void); int main(void) { in_a(); in_b(); in_b(); }');
  sh(`clang-22 ${XRAY} user.c -L. -la -lb -Wl,-rpath,. -o user`);
  const counts = maps => sh(`trieconv stack --merge-threads --weight count user.log -m user ${maps}`);
  trace('user');
  assert.equal(counts('-m 1=libb.so -m 2=liba.so'), 'main 1\nmain;in_a 1\nmain;in_b 2\n');
  assert.equal(counts('-m 1=libb.so'), 'main 1\nmain;#1@object2 1\nmain;in_b 2\n');
});

test('C++20 names are all read, and spelled as LLVM spells them', () => {
  write('modern.cpp', `#include <concepts>
    #include <vector>
    template <auto N> int get() { return N; }
    template <std::integral T> int twice(T x) requires std::signed_integral<T> { return [&] { return 2 * x; }(); }
    int main() {
      std::vector<std::vector<int>> rows(1);
      return get<0>() + twice(0) + [](auto x) { return x; }(0);
    }`);
  sh(`clang++-22 -std=c++20 ${XRAY} modern.cpp -o modern`);
  const log = trace('modern');
  const names = style => JSON.parse(sh(`trieconv convert ${log} -m modern --names ${style}`)).traceEvents
    .filter(event => event.ph === 'B').map(event => event.name);
  const expected = lines(sh('llvm-cxxfilt-22', names('mangled').join('\n')))
    .map(name => name.startsWith('_ZZ4main') ? 'auto main::$_0::operator()<int>(int) const' : name);
  assert.deepEqual(names('full'), expected);
  assert.deepEqual(names('short').filter(name => !/^(std::|__gnu|operator new)/.test(name)),
                   ['main', 'get', 'twice', "twice::'lambda'::operator()", 'main::$_0::operator()']);
});

test('a function that ThinLTO renames is the same function after an edit', () => {
  write('caller.c', 'void api(void); int main(void) { api(); }');
  for (const [program, extra] of [['before', ''], ['after', 'int unrelated(void) { return 1; }']]) {
    write('api.c', `static volatile int v; ${extra}
      __attribute__((noinline)) static void helper(void) { v++; }
      void api(void) { helper(); v++; }`);
    sh(`clang-22 -O2 -flto=thin -fuse-ld=lld-22 ${XRAY} caller.c api.c -o ${program}`);
    trace(program);
  }
  const diff = options => sh(`trieconv diff before.log after.log -m1 before -m2 after -f folded ${options}`);
  assert.equal(diff('--names mangled').match(/helper\.llvm\.\d+ (0 \d+|\d+ 0)$/gm).length, 2);
  assert.match(diff(''), /^main;helper [1-9]\d* [1-9]\d*$/m);
});

test('a number that the linker adds to a static function is dropped', () => {
  const log = traceNames('numbered', ['step', 'step.12', 'step.part.0']);
  const stacks = 'main 1\nmain;step 2\nmain;step.part.0 1\n';
  assert.equal(sh(`trieconv stack --merge-threads --weight count ${log}`), stacks);
  assert.equal(sh(`trieconv convert -f packed ${log} | trieconv stack --merge-threads --weight count -`), stacks);
});

for (const flags of ['-g', '-gdwarf-4', '-g -gsplit-dwarf', '-g -gz=zlib', '-g -gz=zstd']) {
  test(`with ${flags}, a function has the path and line of its declaration`, () => {
    sh('mkdir -p lib');
    write('lib/leaf.h', 'namespace n {\n__attribute__((noinline)) inline int\nleaf(int x)\n{\nreturn x + 1; } }');
    write('lib/placed.cpp', '#include "leaf.h"\nint main(int count, char **)\n{\nreturn n::leaf(count) - 2; }');
    // The linker compresses only what gets smaller, so <cstdio> adds bulk.
    sh(`clang++-22 -O1 ${flags} -include cstdio -fuse-ld=lld-22 ${XRAY} lib/placed.cpp -o placed`);
    assert.equal(/\.debug_info .* C /.test(sh('readelf -SW placed')), flags.includes('-gz'));
    const directory = sh('pwd').trim();
    sh('trieconv record -o placed.bin -- ./placed');
    for (const log of [`${trace('placed')} -m placed`, 'placed.bin'])
      assert.deepEqual(placesIn(log), [`main ${directory}/lib/placed.cpp:2`, `n::leaf(int) ${directory}/lib/leaf.h:3`]);
  });
}

for (const level of ['2', '1', 'line-tables-only']) {
  test(`a Rust function that starts with inlined code has its own line, at debuginfo=${level}`, () => {
    write('sums.rs', `#[inline(never)] fn sum(v: &[u8]) -> u8 { v.iter().sum() }
      fn main() { std::hint::black_box(sum(std::hint::black_box(&[1, 2]))); }`);
    sh(`RUSTC_BOOTSTRAP=1 /usr/bin/rustc -O -C debuginfo=${level} -Z instrument-xray=always sums.rs
        trieconv record -o sums.bin -- ./sums`);
    assert.deepEqual(placesIn('sums.bin').filter(place => place.startsWith('sums::')).map(place => place.replace(/\/.*\//, '')),
                     ['sums::main sums.rs:2', 'sums::sum sums.rs:1']);
  });
}

test('names are read from .gnu_debugdata', () => {
  sh(`clang-22 ${XRAY} two.c -o mini; objcopy --only-keep-debug mini symbols; xz symbols; strip mini
      head -c 300 symbols.xz >cut.xz; objcopy --add-section .gnu_debugdata=cut.xz mini damaged
      objcopy --add-section .gnu_debugdata=symbols.xz mini; trieconv record -o mini.bin -- ./mini`);
  for (const log of [`${trace('mini')} -m mini`, 'mini.bin'])
    assert.equal(sh(`trieconv stack --merge-threads --weight count ${log}`), 'main 1\nmain;inner 1\n');
  assert.match(sh('trieconv stack mini.log -m damaged 2>&1'), /is it stripped/);
});

test('copies of a static inline function are one row, and other functions of one name stay apart', () => {
  sh('mkdir -p x y');
  write('shared.h', 'static inline void shared(void) {}');
  for (const name of ['x', 'y'])
    write(`${name}/part.c`, `#include "../shared.h"\nstatic void own(void) {}\nvoid ${name}(void) { shared(); own(); }`);
  write('whole.c', '#include "shared.h"\nvoid x(void), y(void);\nint main(void) { shared(); x(); y(); y(); }');
  sh(`clang-22 -g ${XRAY} whole.c x/part.c y/part.c -o whole; strip --strip-debug whole -o lineless`);
  sh(`trieconv convert -f packed ${trace('whole')} -m whole -o whole.packed; trieconv record -o whole.bin -- ./whole`);
  const rows = log => functionsIn(log).filter(f => /shared|own/.test(f.name)).map(f => `${f.name} ${f.count}`).sort();
  for (const log of ['whole.log -m whole', 'whole.packed', 'whole.bin']) {
    assert.deepEqual(rows(log), ['own 1', 'own 2', 'shared 4']);
    assert.equal(sh(`trieconv graph ${log}`).match(/label="shared/g).length, 1);
  }
  assert.deepEqual(rows('whole.log -m lineless'), ['own 1', 'own 2', 'shared 1', 'shared 1', 'shared 2']);
});

test('where logs give one name different lines, the first log decides, for any number of jobs', () => {
  // With several jobs, the shorter log is done first.
  for (const [name, calls] of [['few', 1], ['many', 300000]]) {
    write(`${name}.c`, `void leaf(void) {}\nint main(void) { for (int i = 0; i < ${calls}; i++) leaf(); }`);
    sh(`cc -g -finstrument-functions ${name}.c -o ${name}; trieconv record -o ${name}.bin -- ./${name}`);
  }
  for (const [first, second] of [['few', 'many'], ['many', 'few']]) {
    for (const jobs of [1, 4])
      assert.match(placesIn(`${first}.bin ${second}.bin -j${jobs}`).join(), new RegExp(`^leaf .*/${first}.c:1,main .*/${first}.c:2$`));
  }
});
