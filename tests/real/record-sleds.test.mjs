// `trieconv record` on what only XRay builds have, on this machine and on emulated ones.
import assert from 'node:assert/strict';
import test from 'node:test';
import {FLAGS, HOOKS, SLEDS, counts, emulate, expectOmission, partialCalls, programs, record, run,
  testRegisters, testStacks, timeline} from './recording.mjs';
import {XRAY, parseFolded, root, sh, trace, write} from './support.mjs';

for (const clang of [14, 22]) {
  test(`clang ${clang}: the stacks are those of XRay's own log, with the binary gone`, () => {
    sh(`clang++-${clang} ${XRAY} -O1 -g -pthread ${root}/fixtures/calc.cpp -o calc`);
    const expected = sh(`trieconv stack --merge-threads --names short --aggregation-type count ${trace('calc')} -m calc`);
    assert.match(expected, /^main 1$/m);
    run('./calc');
    sh('rm calc');
    assert.deepEqual(counts(), Object.fromEntries(parseFolded(expected)));
  });

  test(`clang ${clang}: each sled keeps every register, and logs its operands`, () =>
    testRegisters(`clang-${clang}`, 'gcc', '', run));

  test(`clang ${clang}: a tail call that is not always made`, () => {
    write('branch.c', `#include <stdio.h>
        volatile int taken, other;
        __attribute__((noinline)) void target(void) { taken++; }
        __attribute__((noinline)) void maybe(int i) { if (i > 6) target(); }
        int main(void) { for (int i = 0; i < 10; i++) maybe(i + other); printf("%d", taken); }`);
    sh(`clang-${clang} ${XRAY} -Os branch.c -o branch`);
    assert.equal(run('./branch'), '3');
    assert.deepEqual(counts(), {'main': 1, 'main;maybe': 10, 'main;maybe;target': 3});
    assert.match(sh('trieconv info log'), /repairs +3 tail exits followed\n\n/);
  });
}

test('a custom event of many pages', () => {
  write('large.c', `#include <string.h>
      static char data[300000];
      int main(void) { memset(data, 'x', sizeof data); data[0] = 'a'; __xray_customevent(data, sizeof data); }`);
  sh(`clang-22 ${XRAY} large.c -o large`);
  run('./large');
  assert.equal(timeline().find(event => event.ph === 'i').args.data, 'a'.padEnd(300000, 'x'));
});

test('libraries with and without -fxray-shared, with hooks and with nothing, in one process', () => {
  const kinds = {plain: '', shared: `${SLEDS} -fxray-shared`, bare: SLEDS, hooked: HOOKS,
    both: `${SLEDS} ${HOOKS}`, folded: `${SLEDS} -ffunction-sections -fuse-ld=lld -Wl,--icf=all`};
  for (const [name, flags] of Object.entries(kinds)) {
    write('library.c', `void ${name}(void (*back)(void)) { back(); }
        __attribute__((constructor)) static void start(void) { __asm__ volatile(""); }`);
    sh(`clang-22 -O1 -fPIC -shared ${flags} library.c -o lib${name}.so`);
  }
  const names = Object.keys(kinds);
  write('mixed.c', `void back(void) {}
      int main(void) { ${names.map(name => `void ${name}(void (*)(void)); ${name}(back);`).join(' ')} }`);
  sh(`clang-22 ${SLEDS} -rdynamic mixed.c ${names.map(name => `./lib${name}.so`).join(' ')} -o mixed`);
  run('./mixed');
  assert.deepEqual(counts(), {'start': 5, 'main': 1, 'main;back': 1, ...Object.fromEntries(
      names.slice(1).flatMap(name => [[`main;${name}`, 1], [`main;${name};back`, 1]]))});
});

test('Rust, with a panic and no runtime', () => {
  write('panics.rs', `#[inline(never)] fn fail(i: u32) -> u32 { if i % 2 == 1 { panic!("odd") } i }
      #[inline(never)] fn after(i: u32) { std::hint::black_box(i); }
      fn main() {
        std::panic::set_hook(Box::new(|_| {}));
        for i in 0..10 { let _ = std::panic::catch_unwind(|| fail(std::hint::black_box(i))); after(i); }
      }`);
  sh('RUSTC_BOOTSTRAP=1 /usr/bin/rustc -O -g -Z instrument-xray=always panics.rs');
  run('./panics');
  const stacks = counts(`--focus '^panics::main$' --hide 'closure|__rust|std::|core::|alloc::|recorder'`);
  assert.deepEqual(stacks,
      {'panics::main': 1, 'panics::main;panics::after': 10, 'panics::main;panics::fail': 10});
  assert.deepEqual(partialCalls(), []);
});

test("XRay's options do not take the sleds away, and a program that does is reported", () => {
  write('own.c', `int __xray_patch(void); void work(void) {}
      int main(int argc, char **argv) { if (argc > 1 && __xray_patch() != 1) return 1; work(); }`);
  sh(`clang-22 ${XRAY} own.c -o own`);
  run('env', 'XRAY_OPTIONS=patch_premain=true', './own');
  assert.deepEqual(counts(), {'main': 1, 'main;work': 1});
  const {status, stderr} = record('./own', 'patch');
  assert.equal(status, 0);
  expectOmission(stderr, /patches its own code/);
});

test('aarch64', async t => {
  const {plain, recorded} = emulate('aarch64', 'aarch64-linux-gnu-gcc');
  const launch = (...command) => run(...recorded, ...command);
  for (const clang of [14, 22]) {
    await t.test(`clang ${clang}: registers`, () =>
      testRegisters(`clang-${clang} --target=aarch64-linux-gnu`, 'aarch64-linux-gnu-gcc', plain, launch));
  }
  // The shell that one situation starts is native, and cannot load this recorder.
  const quietly = (...command) => {
    const {status, stderr} = record(...recorded, ...command);
    assert.deepEqual([status, stderr.replace(/^ERROR: ld\.so.*\n|^trieconv: threads waited.*\n/gm, '')], [0, '']);
  };
  const cross = (driver, flags) => `${driver} --target=aarch64-linux-gnu -O2 ${flags} ${FLAGS}`;
  for (const flags of [`${SLEDS} -fno-xray-link-deps`, HOOKS]) {
    await t.test(`clang 22 ${flags}`, each => testStacks(each, {cc: cross('clang-22', flags),
      cxx: cross('clang++-22', flags), logsInlined: flags === HOOKS, isEmulated: true}, quietly));
  }
  await t.test('fork', () => {
    sh(`aarch64-linux-gnu-gcc -O2 ${HOOKS} ${FLAGS} ${programs}/processes.c -o processes`);
    launch('./processes', 'forks');
    assert.deepEqual([counts()['beside;in_child;work;leaf'], counts()['main;forks;beside;work;leaf']], [10000, 10000]);
  });
});

test("another machine's sleds get a pointer to XRay's own logs, and its hooks are recorded", () => {
  const cc = 'clang-22 --target=riscv64-linux-gnu -fuse-ld=lld';
  const {recorded} = emulate('riscv64', cc);
  write('sleds.c', 'void work(void) {}');
  write('hooks.c', 'void work(void); int main(void) { work(); }');
  sh(`${cc} ${XRAY} -c sleds.c; ${cc} ${HOOKS} hooks.c sleds.o -o other`);
  const {status, stderr} = record(...recorded, './other');
  assert.equal(status, 0);
  expectOmission(stderr, /2 XRay sleds.*only those of x86-64 and aarch64.*recording-with-xray/);
  assert.deepEqual(counts(), {main: 1});
});
