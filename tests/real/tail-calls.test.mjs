// Tail calls as compilers make them, in XRay's logs and in recordings.
import assert from 'node:assert/strict';
import test from 'node:test';
import {FLAGS, counts, emulate, programs, run} from './recording.mjs';
import {XRAY, lines, loggedCalls, parseFolded, sh, trace, write} from './support.mjs';

const SITUATIONS = {
  direct: {'outer': 3, 'outer;middle': 3, 'outer;middle;sleeper': 3, 'leaf': 3},
  untraced: {to_unseen: 1, to_libc: 1, pointed_at: 2},
  indirect: {'through_pointer': 2, 'through_pointer;pointed_at': 1, 'leaf': 1},
  conditional: {'sometimes': 2, 'sometimes;leaf': 1, 'pointed_at': 1},
  cycle: {'serve': 1, 'serve;ping': 150001, 'serve;pong': 150000, 'serve;ping;leaf': 1},
  interpreter: {'run': 1, 'run;multiply': 150000, 'run;multiply;dispatch': 150000, 'run;add': 150000,
    'run;add;halt': 1},
};

const inMain = name => ({main: 1, [`main;${name}`]: 1, ...Object.fromEntries(
    Object.entries(SITUATIONS[name]).map(([stack, count]) => [`main;${name};${stack}`, count]))});
const stacks = words => Object.fromEntries(parseFolded(
    sh(`trieconv stack -q --merge-threads --names short --weight count ${words}`)));

// Returns "LOG -m PROGRAM".
function traceSituation(program, name) {
  sh(`printf '#!/bin/sh\\nexec ./${program} ${name}' >${name}; chmod +x ${name}`);
  return `${trace(name)} -m ${program}`;
}

for (const compiler of ['clang-22', 'clang-22 -fno-pie -no-pie', 'clang-22 -fPIC -fno-plt -rdynamic', 'clang-14']) {
  test(compiler, async t => {
    sh(`${compiler} -O2 ${XRAY} ${FLAGS} ${programs}/tail_calls.c -o jumps`);
    // A function that is exported could be the target of any pointer.
    for (const name of Object.keys(SITUATIONS).filter(each => each !== 'indirect' || !/rdynamic/.test(compiler))) {
      await t.test(name, () => {
        const log = traceSituation('jumps', name);
        assert.deepEqual(stacks(`-j1 ${log}`), inMain(name));
        assert.deepEqual(stacks(`-j5 ${log}`), inMain(name));
        sh(`trieconv convert -q -f packed ${log} -o packed`);
        assert.deepEqual(stacks('packed'), inMain(name));
        run('./jumps', name);
        assert.deepEqual(counts(), inMain(name));
      });
    }
  });
}

test('every output, and the old result', async t => {
  sh(`clang-22 -O2 ${XRAY} ${FLAGS} ${programs}/tail_calls.c -o jumps`);
  const log = traceSituation('jumps', 'direct');
  const [bare] = log.split(' ');
  const FLAT = {'main': 1, 'main;direct': 1, 'main;direct;outer': 3, 'main;direct;middle': 3,
    'main;direct;sleeper': 3, 'main;direct;leaf': 3};
  sh(`trieconv convert -q -f packed ${log} -o packed; trieconv convert -q -f packed ${bare} -o nameless
      trieconv convert -q -f packed --tail-calls flat packed -o flat; trieconv extract -s jumps >map.yaml`);

  await t.test('a caller ends when its callee does', () => {
    for (const options of ['', '--from 1ms --to 5ms', '--max-size 1M']) {
      const calls = loggedCalls(JSON.parse(sh(`trieconv convert -q ${options} ${log}`)).traceEvents);
      const ends = name => calls.map(call => call.split(' ')).filter(call => call[2] === name)
          .map(call => Number(call[3]) + Number(call[4])).sort();
      assert.deepEqual(ends('outer'), ends('middle'));
      assert.ok(options.includes('--from') || ends('sleeper').length === 3);
      assert.ok(ends('sleeper').every(end => ends('outer').includes(end)));
    }
  });
  await t.test('flat, and without the code', () => {
    run('./jumps', 'direct');
    assert.deepEqual(counts(`--weight count --tail-calls flat --hide '^\\[rec'`), FLAT);
    for (const words of [`--tail-calls flat ${log}`, '--tail-calls flat packed', 'flat', `${bare} -m map.yaml`])
      assert.deepEqual(stacks(words), FLAT);
  });
  await t.test('a log that was packed without its program', () =>
    assert.deepEqual(stacks('nameless -m jumps'), inMain('direct')));
  await t.test('records stay as logged', () => {
    const records = sh(`trieconv convert -q -f yaml ${log}`);
    assert.equal(lines(records).filter(line => line.includes('function-tail-exit')).length, 6);
    assert.equal(sh('trieconv convert -q -f yaml packed'), records);
    sh(`cmp <(trieconv convert -q -f raw packed) <(trieconv convert -q -f raw ${bare})`);
  });
});

test('an exception passes through tail calls', () => {
  write('passes.cpp', `#include <unistd.h>
      #define APART extern "C" __attribute__((noinline))
      volatile int sink;
      APART int thrower(int n) { if (n % 2) throw n; return sink = n; }
      APART int middle(int n) { return thrower(n + sink * 0); }
      APART int outer(int n) { sink = n; return middle(n); }
      APART int after(int n) { return sink = n; }
      APART int catcher() { for (int i = 0; i < 200; i++) { try { outer(i); } catch (int) {} after(i); } return 0; }
      int main() { sink = catcher(); }`);
  sh(`clang++-22 -O2 ${XRAY} passes.cpp -o passes`);
  const expected = {'main': 1, 'main;catcher': 1, 'main;catcher;after': 200, 'main;catcher;outer': 200,
    'main;catcher;outer;middle': 200, 'main;catcher;outer;middle;thrower': 200};
  assert.deepEqual(stacks(`${trace('passes')} -m passes`), expected);
  run('./passes');
  assert.deepEqual(counts(), expected);
});

// Each side jumps to the other through the linker's table.
const SIDES = {
  'near.c': `int far(int), once(int); volatile int sink;
      __attribute__((noinline)) int near(int n) { sink = n; if (n == 0) return 0; return far(n - 1); }
      __attribute__((noinline)) int start(int n) { sink = n; return once(n); }
      int main(void) { sink = start(10); }`,
  'far.c': `int near(int); extern volatile int sink;
      int far(int n) { sink = n; return near(n - 1); }
      int once(int n) { sink = n; return far(n - 1); }`,
};
const ACROSS = {'main': 1, 'main;start': 1, 'main;start;once': 1, 'main;start;once;far': 5,
  'main;start;once;near': 5};
const writeSides = () => Object.entries(SIDES).forEach(([name, source]) => write(name, source));

for (const flags of ['', '-fno-plt', '-fcf-protection -Wl,-z,ibtplt']) {
  test(`jumps between files ${flags}`, () => {
    writeSides();
    sh(`clang-22 -O2 ${XRAY} ${flags} -fno-inline -fxray-shared -shared -fPIC far.c -o far.so
        clang-22 -O2 ${XRAY} ${flags} -fxray-shared -rdynamic near.c ./far.so -o near`);
    assert.deepEqual(stacks(`${trace('near')} -m near -m 1=far.so`), ACROSS);
    run('./near');
    assert.deepEqual(counts(), ACROSS);
  });
}

// Debian has no XRay runtime for aarch64 here, so a recording's events stand in for its log: with
// the program's ids, and each exit of the kind that its sleds are listed as.
function asXRayLog(program) {
  const sleds = lines(sh(`trieconv extract -s ${program}`));
  const ids = new Map(sleds.map(sled => /id: (\d+).*function-name: (\w+)/.exec(sled)).filter(Boolean)
      .map(([, id, name]) => [name, id]));
  const records = sh(`trieconv convert -q -f yaml log | grep -vF '[recorder]'`)
      .replace(/func-id: \d+, function: '?(\w+)'?/g, (_, name) => `func-id: ${ids.get(name)}`);
  const listsTails = sleds.some(sled => sled.includes('tail-exit'));
  return `${write('log.yaml', listsTails ? records : records.replaceAll('function-tail-exit', 'function-exit'))} -m ${program}`;
}

test('aarch64', async t => {
  const {recorded} = emulate('aarch64', 'aarch64-linux-gnu-gcc');
  for (const clang of [14, 22]) {
    const cc = `clang-${clang} --target=aarch64-linux-gnu -O2 ${XRAY} -w -c`;
    sh(`${cc} ${programs}/tail_calls.c; aarch64-linux-gnu-gcc tail_calls.o -o jumps`);
    for (const name of Object.keys(SITUATIONS)) {
      await t.test(`clang ${clang}: ${name}`, () => {
        run(...recorded, './jumps', name);
        assert.deepEqual(counts(), inMain(name));
        if (!['cycle', 'interpreter'].includes(name))  // too long for YAML
          assert.deepEqual(stacks(asXRayLog('jumps')), inMain(name));
      });
    }
    await t.test(`clang ${clang}: jumps between files`, () => {
      writeSides();
      sh(`${cc} -fPIC -fno-inline far.c near.c; aarch64-linux-gnu-gcc -shared far.o -o far.so
          aarch64-linux-gnu-gcc -rdynamic near.o ./far.so -o near`);
      run(...recorded, './near');
      assert.deepEqual(counts(), ACROSS);
    });
  }
});

test('a log that may have lost its short tail calls is pointed out', () => {
  write('slow.c', `#include <unistd.h>
      __attribute__((noinline)) int nap(int us) { return us > 0 && usleep(us); }
      __attribute__((noinline)) int wrap(int us) { usleep(10); return nap(us); }
      int main(int argc, char **argv) { for (int i = 0; i < 100; i++) { wrap(argc - 1); nap(10); } }`);
  sh(`clang-22 -O2 ${XRAY} slow.c -o slow
      XRAY_OPTIONS="patch_premain=true xray_mode=xray-basic xray_logfile_base=thin." ./slow; mv thin.* thin`);
  const notices = words => sh(`trieconv stack -m slow ${words} 2>&1 >/dev/null`);
  assert.match(notices('thin'), /lack short calls.*--tail-calls flat/);
  assert.doesNotMatch(notices('--tail-calls flat thin'), /lack short calls/);
  assert.doesNotMatch(notices(trace('slow')), /lack short calls/);
});
