// `trieconv record` as a command: other processes, signals, the log's file, and what goes wrong.
import assert from 'node:assert/strict';
import process from 'node:process';
import test from 'node:test';
import {FLAGS, HOOKS, SLEDS, counts, expectOmission, programs, record, run, selfTimes, timeline,
  total} from './recording.mjs';
import {sh, write} from './support.mjs';

const WORK = {'main': 1, 'main;work': 1, 'main;work;leaf': 10000};
const AWAIT = 'await() { until eval "$1"; do kill -0 $!; sleep 0.01; done; }; rm -f log ready counted go done';

for (const cc of [`clang-22 -O2 ${SLEDS}`, `gcc -O2 ${HOOKS}`]) {
  test(cc, async t => {
    sh(`for name in processes situations; do ${cc} ${FLAGS} ${programs}/$name.c -o $name; done`);

    for (const [name, children] of [['forks', 1], ['raw_forks', 2]]) {
      await t.test(`${name}: each process has its own calls`, () => {
        run('./processes', name);
        assert.deepEqual([counts()['beside;in_child;work;leaf'], counts()[`main;${name};beside;work;leaf`]],
            [children * 10000, children * 10000]);
        assert.equal(new Set(timeline().map(event => event.pid)).size, children + 1);
      });
    }
    await t.test('forks while threads come and go', () => {
      run('./processes', 'churn');
      assert.equal(counts().leaf, 500);
    });
    await t.test('a script, which ends before the program has started', () => {
      assert.equal(record('sh', '-c', './processes work; exec env -i ./processes work').status, 0);
      assert.equal(counts()['main;work;leaf'], 20000);
      const {stderr} = record('sh', '-c', './processes work &');
      assert.ok(/left out/.test(stderr) || counts()['main;work;leaf'] === 10000);
    });
    await t.test('programs that are given no environment', () => {
      run('./processes', 'bare_environment');
      assert.deepEqual(counts(),
          {'main': 3, 'main;bare_environment': 1, 'main;work': 2, 'main;work;leaf': 20000});
    });
    await t.test('a daemon is waited for', () => {
      sh(`${AWAIT}; trieconv record -o log ./processes daemonize 2>said &
          await 'grep -q "still recording 1 process" said'; touch go; wait $!`);
      assert.equal(counts()['work;leaf'], 10000);
    });
    await t.test('time that the program waits for the collector is a frame', () => {
      const {stderr} = record('./situations', 'stalled');
      assert.match(stderr, /threads waited for the recorder [\d,]+ time/);
      const waits = Object.entries(counts('')).filter(([stack]) => stack.endsWith(';[recorder]'));
      assert.equal(waits.reduce((sum, [, count]) => sum + count, 0),
          Number(/recorder ([\d,]+) time/.exec(stderr)[1].replaceAll(',', '')));
      assert.equal(total('leaf'), 2000000);
    });
  });
}

test('an interrupt or --no-wait ends the log before a daemon, which runs on', () => {
  for (const [option, end] of [['--no-wait', ':'], ['', 'await "grep -q still said"; kill $!']]) {
    const said = sh(`${AWAIT}; trieconv record ${option} -o log ./processes daemonize 2>said &
        ${end}; wait $!; touch go; until [ -e done ]; do sleep 0.01; done; cat said`);
    expectOmission(said, /left out the later calls of 1 process/);
  }
});

test('descendants with nothing to record are not waited for, but counted', () => {
  const said = sh(`${AWAIT}; trieconv record -o log sh -c \
      './processes work; (until [ -e go ]; do sleep 0.1; done; touch done) >/dev/null 2>&1 &' 2>&1
      touch go; until [ -e done ]; do sleep 0.01; done`);
  expectOmission(said, /whatever is yet to be run by \d process/);
  assert.deepEqual(counts(), WORK);
});

test('what cannot be recorded is named', () => {
  expectOmission(record('./processes', 'bare_shell').stderr, /1 shell command \(\.\/processes work\)/);
  sh(`gcc -static ${HOOKS} ${FLAGS} ${programs}/processes.c -o static
      gcc -static ${FLAGS} ${programs}/processes.c -o plain`);
  expectOmission(record('sh', '-c', './static work; :').stderr, /1 program \(.*\/static\).*statically/);
  run('sh', '-c', './plain; ldd ./processes; ./processes work');
  write('own.c', `__attribute__((no_instrument_function)) void __cyg_profile_func_enter(void *f, void *c) {}
      int main(void) {}`);
  sh(`gcc ${HOOKS} own.c -o own`);
  expectOmission(record('./own').stderr, /the hooks of 1 file \(\.\/own\)/);
  const {status, stderr} = record('sh', '-c', 'ulimit -v 500000; exec ./processes work');
  assert.equal(status, 0);
  expectOmission(stderr, /ulimit -v/);
});

test('a signal arrives once, whether it is sent to the command or to the whole group', () => {
  for (const target of ['$!', '-$!']) {
    assert.equal(sh(`${AWAIT}; set -m; trieconv record -o log ./processes interruptible &
        await '[ -e ready ]'; kill -INT -- ${target}; await '[ -e counted ]'; kill $!; wait $!`), '1\n');
  }
});

test('a program that stops itself gives the terminal back, and goes on when it alone is continued', () => {
  write('job', `set -m; trieconv record -o log sh -c 'echo $$ >pid; kill -TSTP $$; ./processes work'
      echo "status $?"; kill -CONT "$(cat pid)"; until [ -z "$(jobs -r; jobs -s)" ]; do sleep 0.01; done`);
  assert.match(sh('rm -f log; script -qec "bash job" /dev/null'), /status 148/);
  assert.deepEqual(counts(), WORK);
});

test('a call that never returns lasts until a kill, an exit or an exec', () => {
  write('ends.c', `#include <pthread.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>
      void hang(void) { fclose(fopen("ready", "w")); pause(); }
      void *become(void *unused) { execlp("sleep", "sleep", "0.5", NULL); }
      void quit(void (*end)(int)) { usleep(1000); end(0); }
      int main(int argc, char **argv) {
        pthread_t thread;
        if (argc == 2) pthread_create(&thread, NULL, become, NULL);
        if (argc > 2) quit(argc == 3 ? exit : _exit);
        hang();
      }`);
  sh(`gcc ${HOOKS} ${FLAGS} ends.c -o ends; ${AWAIT}; trieconv record -o log ./ends &
      await '[ -e ready ] && trieconv stack -q log | grep -q main'; sleep 0.5; kill $!; wait $! || true`);
  assert.ok(selfTimes()['main;hang'] > 1e7);
  for (const operands of [[1, 2], [1, 2, 3]]) {
    run('./ends', ...operands);
    assert.ok(selfTimes()['main;quit'] > 0.99e6);
  }
  const start = process.hrtime.bigint();
  run('./ends', 'exec');
  const beforeSleep = Number(process.hrtime.bigint() - start) - 5e8;
  assert.deepEqual(Object.entries(selfTimes()).filter(([, ns]) => ns > beforeSleep), []);
});

test('a full disk stops only the recording, and an older log stays', () => {
  const fill = '(ulimit -f 1024; trieconv record -o log ./situations lengthy 2>&1)';
  assert.match(sh(`rm -f log; ${fill}`), /done\n.*recording stopped early/);
  assert.ok(total('leaf') > 0);
  run('./processes', 'work');
  assert.match(sh(fill), /the old log stays/);
  assert.deepEqual(counts(), WORK);
});

test('a dead collector stops only the recording', () => {
  const {stdout, stderr} = record('./situations', 'orphaned');
  assert.equal(stdout, 'done\n');
  assert.match(stderr, /the collector is gone/);
  assert.ok(total('leaf') >= 10);
});

test('streams and the status pass through, and an empty log is explained', () => {
  const {status, stdout, stderr} = record('sh', '-c', 'cat; exit 7');
  assert.deepEqual([status, stdout], [7, 'input']);
  for (const advice of [stderr, sh('trieconv stack log 2>&1')]) {
    assert.match(advice, /-finstrument-functions.*-fxray-instrument.*instrument-xray/);
    assert.doesNotMatch(advice, /patch_premain|\bsh\b/);
  }
});

test('two runs line up on one timeline', () => {
  sh('trieconv record -o early ./situations jumps; trieconv record -o late ./situations altstack');
  const events = timeline('late early');
  const start = name => events.find(event => event.name === name).ts;
  assert.ok(start('roomy') < start('altstack'));
});

test('an older log stays until a new one is whole and holds a call', () => {
  assert.equal(sh(`mkdir kept; echo old >kept/log; for name in log new; do
                     trieconv record -o kept/$name -- ./absent || echo failed
                   done; trieconv record -o kept/log -- true; ls kept; cat kept/log`),
  'failed\nfailed\nlog\nold\n');
  assert.match(sh('trieconv record -o kept/log ./processes; ls kept; trieconv info kept/log'),
      /^log\nkept.log\n.*packed/);
});

test('a second recording of one file is refused', () => {
  for (const older of [':', 'echo old >log']) {
    assert.match(sh(`${AWAIT}; ${older}; trieconv record -o log ./processes interruptible >/dev/null &
        await '[ -e ready ]'; trieconv record -o log ./processes work 2>&1 || echo refused; kill $!; wait $!`),
    /another recording is writing it\nrefused/);
    assert.equal(counts()['main;interruptible'], 1);
  }
});

test('a recording within a recording has its own calls', () => {
  sh('rm -f log; trieconv record -o outer -- trieconv record -o log ./processes work');
  assert.deepEqual(counts(), WORK);
  assert.match(sh('trieconv info outer'), /calls +0\n/);
});
