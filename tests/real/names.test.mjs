// Names from every kind of binary that clang can instrument.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import {XRAY, lines, scratch, sh, trace, write} from './support.mjs';

write('two.c', `static volatile int v;
  static void inner(void) { v++; }
  int main(void) { inner(); return 0; }`);
const namesIn = map => [...new Set(lines(sh(`trieconv extract -s ${map} | sed -n 's/.*function-name: \\([^, ]*\\).*/\\1/p'`)))];

for (const target of ['aarch64-linux', 'armv7-linux-gnueabihf', 'mips-linux', 'mips64el-linux', 'hexagon-linux',
                      'riscv32-linux', 'powerpc64le-linux', 'x86_64-apple-macos11', 'arm64-apple-macos11']) {
  test(`a binary for ${target} is read`, () => {
    const link = target.includes('apple')
      ? `ld64.lld-22 -arch ${target.split('-')[0]} -platform_version macos 11 11 -undefined dynamic_lookup`
      : 'ld.lld-22 -e main --unresolved-symbols=ignore-all';
    sh(`clang-22 --target=${target} ${XRAY} -c two.c -o cross.o; ${link} cross.o -o cross`);
    assert.deepEqual(namesIn('cross'), ['main', 'inner']);
    assert.match(sh('! trieconv extract cross.o 2>&1'), /this is an object file/);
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
