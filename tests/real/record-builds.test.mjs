// `trieconv record` on each kind of build: the stacks, and what a program does within one process.
import assert from 'node:assert/strict';
import test from 'node:test';
import {BUILDS, FLAGS, HOOKS, SLEDS, asLoggedBy, counts, partialCalls, programs, record, run,
  selfTimes, testStacks, threadNames, timeline, total} from './recording.mjs';
import {root, sh, write} from './support.mjs';

for (const compiler of BUILDS) {
  test(compiler.name, async t => {
    await testStacks(t, compiler, run);
    const repeated = (caller, count, times = 1) => asLoggedBy(compiler, {[caller]: times,
      [`${caller};repeat`]: times, [`${caller};repeat;inlined`]: count * times,
      [`${caller};repeat;inlined;leaf`]: count * times});

    await t.test('many short threads, with their names', () => {
      run('./situations', 'threads');
      assert.deepEqual(counts(), {'main': 1, 'main;threads': 1, ...repeated('worker', 10, 1200)});
      assert.deepEqual([...new Set(threadNames())], ['busy bee', 'situations']);
    });
    await t.test('2,000 threads that outlive main', () => {
      run('./situations', 'crowd');
      assert.deepEqual(counts(), {'main': 1, 'main;crowd': 1, 'waiter': 2000, 'waiter;leaf': 2000});
      assert.ok(threadNames().includes('the last'));
    });
    await t.test('a thread that nearly fills a small stack', () => {
      run('./situations', 'cramped');
      assert.equal(counts()['greedy;leaf'], 1);
    });
    await t.test('a jump that is not seen leaves guessed ends, also in a copy', () => {
      run('./situations', 'unseen_jumps');
      for (const copy of ['', '', '--hide nothing']) {
        assert.deepEqual(counts(), {'main': 1, 'main;unseen_jumps': 1,
          'main;unseen_jumps;unseen_jumper': 3, 'main;unseen_jumps;roomy': 1});
        assert.deepEqual(partialCalls(), Array(3).fill('unseen_jumper'));
        sh(`trieconv convert -q -f packed ${copy} log -o copy; mv copy log`);
      }
      assert.match(sh('trieconv stack --strict log 2>&1 || true'), /--strict refuses.*3 calls with no exit/);
    });
    await t.test('handlers that interrupt the recorder', () => {
      const [rounds, handled] = run('./situations', 'signals').split(' ').map(Number);
      assert.deepEqual([counts()['main;signals;leaf'], total('handler')], [rounds, handled]);
    });
    await t.test('such handlers keep their time', () => {
      run('./situations', 'sleepers');
      const calls = JSON.parse(sh(`trieconv convert -q --events complete --focus '^sleeper$' log`))
          .traceEvents.filter(event => event.name === 'sleeper');
      assert.deepEqual([calls.length, calls.filter(call => call.dur < 99)], [300, []]);
    });
    await t.test('and get whole backtraces', () => assert.equal(run('./situations', 'sampled'), '0\n'));
    await t.test('handlers that jump out of the recorder', () => {
      const rounds = Number(run('./situations', 'escapes'));
      const stacks = counts();
      assert.deepEqual([total('escape'), stacks['main;escapes;roomy']], [300, 1]);
      assert.ok(stacks['main;escapes;leaf'] >= rounds && total('leaf') <= rounds + 300);
    });
    await t.test('SIGKILL', () => {
      assert.equal(record('./situations', 'killed').signal, 'SIGKILL');
      assert.deepEqual(counts(), {main: 1, ...repeated('main;killed', 1000)});
    });
    await t.test('scopes and exceptions', () => {
      sh(`${compiler.cxx} ${programs}/scopes.cpp -o scopes && ./scopes`);
      run('./scopes');
      assert.deepEqual(counts(), {'main': 1, 'main;parse': 3, 'main;parse;Parse': 3,
        'main;parse;Parse;thrower': 3, 'main;Link': 1});
      assert.equal(timeline().filter(event => event.args?.data === 'caught').length, 3);
    });
  });
}

test('without debug information, the end of an inlined call is a guess', () => {
  sh(`clang++-22 -O2 ${HOOKS} ${programs}/throws.cpp -o throws`);
  run('./throws', 'inlines');
  assert.deepEqual([counts()['main;inlines;roomy'], counts()['main;inlines;leaf']], [5, 1]);
  assert.deepEqual([...new Set(partialCalls())], ['inlined_catcher', 'inlined_passer']);
});

test("with a static unwinder the ends are guesses, and the catcher's time is still its own", () => {
  sh(`clang++-22 -O2 ${SLEDS} -static-libgcc -static-libstdc++ ${programs}/throws.cpp -o throws`);
  run('./throws', 'catches');
  assert.equal(counts()['main;catches;roomy'], 5);
  assert.equal(partialCalls().length, 10);
  assert.ok(selfTimes()['main;catches'] > 99e6);
});

test('a C++ plugin throws in a program that has no unwinder', () => {
  write('host.c', `#include <dlfcn.h>
      int main(int argc, char **argv) {
        return ((int (*)(int, char **))dlsym(dlopen("./throws.so", RTLD_NOW), "main"))(argc, argv);
      }`);
  sh(`clang++-22 -O2 ${SLEDS} -shared -fPIC ${programs}/throws.cpp -o throws.so; gcc host.c -o host`);
  run('./host', 'catches');
  assert.deepEqual([counts()['main;catches;roomy'], partialCalls()], [5, []]);
});

test("neither a throw nor a scope disturbs the loader's error", () => {
  write('error.cpp', `#include <cstdio>\n#include <trieconv/record.h>
      extern "C" int fail() {
        dlopen("absent.so", RTLD_NOW);
        try { tc_scope scope("scope"); throw 1; } catch (int) { return puts(dlerror()) < 0; }
      }`);
  write('host.c', `#include <dlfcn.h>
      int main(void) { return ((int (*)(void))dlsym(dlopen("./error.so", RTLD_NOW), "fail"))(); }`);
  sh(`g++ ${HOOKS} ${FLAGS} -shared -fPIC error.cpp -o error.so; gcc host.c -o host`);
  for (const output of [sh('./host'), run('./host')])
    assert.match(output, /^absent\.so: cannot open/);
});

for (const flags of ['-gsplit-dwarf', '-static-libgcc -static-libstdc++']) {
  test(`an exception past an inlined call, with ${flags}`, () => {
    sh(`clang++-22 -O2 ${HOOKS} -g ${flags} ${programs}/throws.cpp -o throws`);
    run('./throws', 'inlines');
    assert.equal(counts()['main;inlines;inlined_catcher;roomy'], 5);
    assert.equal(partialCalls().length, flags.includes('static') ? 10 : 0);
  });
}

for (const [linking, suffix] of [['-lboost_context', ''], ['-l:libboost_context.a', ' (guessed)']]) {
  test(`Boost.Context with ${linking}`, () => {
    for (const flags of [SLEDS, HOOKS]) {
      sh(`clang++-22 -O2 ${flags} ${FLAGS} ${programs}/boost_fibres.cpp ${linking} -o fibres`);
      run('./fibres');
      assert.deepEqual(threadNames(), [`fibre 1${suffix}`, `fibre 2${suffix}`, 'fibres']);
      const stacks = counts(`--focus '^task$' --hide 'boost|std::|recorder'`);
      assert.deepEqual(stacks, {'task': 2, 'task;step': 200, 'task;step;leaf': 400});
    }
  });
}

test('hooks before any constructor, and a function in several versions', () => {
  write('early.c', `volatile int v;
      static void chosen(void) { v++; }
      static void (*choose(void))(void) { return chosen; }
      void indirect(void) __attribute__((ifunc("choose")));
      __attribute__((target_clones("avx2", "default"))) void versions(void) { v++; }
      int main(void) { indirect(); versions(); }`);
  sh(`gcc -O2 ${HOOKS} early.c -o early`);
  run('./early');
  assert.deepEqual(counts(), {'choose': 1, 'main': 1, 'main;chosen': 1, 'main;versions': 1});
});

for (const sanitizer of ['address', 'thread']) {
  test(`gcc -fsanitize=${sanitizer}`, () => {
    sh(`gcc -O1 -fsanitize=${sanitizer} ${HOOKS} ${FLAGS} ${programs}/situations.c -o situations`);
    run('setarch', '-R', './situations', 'jumps');
    assert.equal(counts()['main;jumps;roomy'], 1);
  });
}

test('scopes need no instrumentation, and short ones stay in the totals', () => {
  sh(`g++ -I${root}/include ${programs}/scopes.cpp -o scopes`);
  run('--granularity', '100s', './scopes');
  assert.deepEqual(counts(), {Parse: 3, Link: 1});
  assert.ok(!timeline().some(event => event.name === 'Link'));
});

test('details belong to calls, and take no memory unless they are asked for', () => {
  write('details.c', `#include <stdio.h>\n#include <stdlib.h>\n#include <trieconv/record.h>
      int main(int argc, char **argv) {
        tc_scope_begin("all", "of them");
        for (int i = 0; i < 2000000; i++) {
          char text[32];
          sprintf(text, "number %d", i % atoi(argv[1]));
          tc_scope_begin("one", text);
          tc_scope_end();
        }
        tc_scope_end();
      }`);
  const peakBytes = command => 1024 * sh(`/usr/bin/time -o peak -f %M ${command} >/dev/null; cat peak`);
  sh(`gcc -O2 -I${root}/include details.c -o details`);
  assert.ok(peakBytes('trieconv record -o many ./details 2000000') < 128e6);
  assert.ok(peakBytes('trieconv account many') < 128e6);

  run('./details', '2');
  const expected = {'all: of them': 1, 'all: of them;one: number_0': 1e6, 'all: of them;one: number_1': 1e6};
  for (const jobs of [1, 3])
    assert.deepEqual(counts(`--detail --hide recorder -j${jobs}`), expected);
  sh('trieconv convert -f packed log -o copy; mv copy log');
  assert.deepEqual(counts('--detail --hide recorder'), expected);
  assert.equal(sh('trieconv convert log | grep -c \'"detail":"number 1"\''), '1000000\n');
});

for (const flags of [HOOKS, SLEDS, `${HOOKS} -Wl,--build-id=none`]) {
  test(`a stripped program is named afterwards, by its own build only: ${flags}`, () => {
    sh(`for level in 1 2; do clang-22 -O$level ${flags} ${FLAGS} ${programs}/processes.c -o whole$level; done
        strip whole2 -o stripped; objcopy --only-keep-debug whole2 whole2.debug`);
    run('./stripped', 'work');
    const named = {'main': 1, 'main;work': 1, 'main;work;leaf': 10000};
    assert.match(sh('trieconv stack log 2>&1'), /was stripped; give[^]*stripped\+0x/);
    assert.match(sh('trieconv stack -m whole1 log 2>&1'), /whole1 is not that file[^]*stripped\+0x/);
    if (!flags.includes('none'))
      assert.deepEqual(counts('--debug-file whole2.debug'), named);
    sh('trieconv convert -q -f packed log -o copy; mv copy log');
    assert.deepEqual(counts('-m whole2'), named);
    assert.match(sh('trieconv account -m whole2 log'), /work +processes\.c:\d+/);
  });
}
