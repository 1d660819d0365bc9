// `trieconv record` with our own recorder, on real programs.
import assert from 'node:assert/strict';
import {spawnSync} from 'node:child_process';
import test from 'node:test';
import {build, parseFolded, root, scratch, sh, write} from './support.mjs';

const programs = `${root}/tests/real/programs`;
const FLAGS = `-g -D_GNU_SOURCE -finstrument-functions -pthread -I${root}/include`;

const record = (...command) => spawnSync(`${build}/trieconv`, ['record', '-o', 'log', ...command],
    {cwd: scratch, encoding: 'utf8', input: 'input'});
const counts = () => Object.fromEntries([...parseFolded(
    sh('trieconv stack -q --merge-threads --aggregation-type count log'))].filter(([, n]) => n > 0));
const timeline = (logs = 'log') => JSON.parse(sh(`trieconv convert -q -f chrome ${logs}`)).traceEvents;
const total = name => Object.entries(counts()).filter(([stack]) => stack.split(';').at(-1) === name)
    .reduce((sum, [, count]) => sum + count, 0);
const repeated = (caller, count, times = 1) => ({[caller]: times, [`${caller};repeat`]: times,
  [`${caller};repeat;inlined`]: count * times, [`${caller};repeat;inlined;leaf`]: count * times});

for (const [cc, cxx, options] of [['gcc', 'g++', '-O2'], ['gcc', 'g++', '-O0 -no-pie -fno-pie'],
  ['clang-22', 'clang++-22', '-O2']]) {
  test(`${cc} ${options}`, async t => {
    sh(`${cc} ${options} ${FLAGS} ${programs}/situations.c -o situations`);
    const run = name => {
      const result = record('./situations', name);
      assert.deepEqual([result.status, result.stderr], [0, '']);
      return result.stdout;
    };
    const expect = (name, stacks) => {
      run(name);
      assert.deepEqual(counts(), stacks);
    };

    await t.test('every call is logged', () =>
      expect('calls', {main: 1, ...repeated('main;calls', 200000)}));
    await t.test('more threads than rings, with their names', () => {
      expect('threads', {'main': 1, 'main;threads': 1, ...repeated('worker', 10, 1200)});
      assert.ok(timeline().some(e => e.name === 'thread_name' && e.args.name.includes('busy bee')));
    });
    await t.test('fork', () => {
      run('forks');
      assert.equal(total('leaf'), 3);
      assert.equal(new Set(timeline().filter(e => e.ph !== 'M').map(e => e.pid)).size, 2);
    });
    await t.test('exec', () =>
      expect('execs', {'main': 2, 'main;execs': 1, ...repeated('main;calls', 200000)}));
    await t.test('longjmp', () => expect('jumps', {
      'main': 1, 'main;jumps': 1, 'main;jumps;outer': 3, 'main;jumps;outer;middle': 3,
      'main;jumps;outer;middle;jumper': 3, 'main;jumps;roomy': 1,
    }));
    await t.test('handlers that interrupt the hooks', () => {
      const [rounds, handled] = run('signals').split(' ').map(Number);
      assert.deepEqual([counts()['main;signals;leaf'], total('handler')], [rounds, handled]);
    });
    await t.test('a signal stack', () => expect('altstack', {
      'main': 1, 'main;altstack': 1, 'main;altstack;interrupted': 1,
      'main;altstack;interrupted;handler': 1, 'main;altstack;interrupted;leaf': 1,
    }));
    await t.test('SIGKILL', () => {
      assert.equal(record('./situations', 'killed').signal, 'SIGKILL');
      assert.deepEqual(counts(), {main: 1, ...repeated('main;killed', 1000)});
    });
    await t.test('libraries that take turns at one address', () => {
      write('plugin.c', '__attribute__((constructor)) static void NAME(void) {}');
      for (const name of ['first', 'second'])
        sh(`${cc} ${FLAGS} -shared -fPIC -DNAME=${name} plugin.c -o ${name}.so`);
      expect('plugins', {'main': 1, 'main;plugins': 1, 'main;plugins;load': 2,
        'main;plugins;load;first': 1, 'main;plugins;load;second': 1});
    });
    await t.test('scopes and exceptions', () => {
      sh(`${cxx} ${options} ${FLAGS} ${programs}/scopes.cpp -o scopes && ./scopes`);
      assert.equal(record('./scopes').status, 0);
      assert.deepEqual(counts(), {'main': 1, 'main;parse': 3, 'main;parse;Parse': 3,
        'main;parse;Parse;thrower': 3, 'main;Link': 1});
      const text = JSON.stringify(timeline());
      assert.deepEqual([/b\.c/.test(text), text.match(/caught/g).length >= 3], [true, true]);
    });
  });
}

test('scopes need no instrumentation, and short ones stay in the totals', () => {
  sh(`g++ -I${root}/include ${programs}/scopes.cpp -o scopes`);
  record('--granularity', '100s', './scopes');
  assert.deepEqual(counts(), {Parse: 3, Link: 1});
  assert.ok(!timeline().some(event => event.name === 'Link'));
});

test('a full disk stops only the recording', () => {
  const output = sh('rm -f log; ulimit -f 1024; trieconv record -o log ./situations lengthy 2>&1');
  assert.match(output, /done\n.*recording stopped early/);
  assert.ok(total('leaf') > 0);
});

test('a dead collector stops only the recording', () => {
  sh('rm -f log log.part');
  const {stdout, stderr} = record('./situations', 'orphaned');
  assert.equal(stdout, 'done\n');
  assert.match(stderr, /the collector is gone/);
  assert.ok(total('leaf') >= 10);
});

test('streams, options and the status pass through; no instrumentation is explained', () => {
  const {status, stdout, stderr} = record('sh', '-c', 'cat; exit 7');
  assert.deepEqual([status, stdout], [7, 'input']);
  assert.match(stderr, /-finstrument-functions.*-fxray-instrument/);
});

test('a signal to the command reaches the program', () => {
  assert.equal(sh(`rm -f ready
      trieconv record -o log sh -c 'trap "exit 9" TERM; touch ready; while sleep 0.01; do :; done' &
      until [ -e ready ]; do kill -0 $!; sleep 0.01; done
      kill $!; wait $! || echo $?`), '9\n');
});

test('two runs line up on one timeline', () => {
  sh('trieconv record -o early ./situations jumps; trieconv record -o late ./situations altstack');
  const events = timeline('late early');
  const start = name => events.find(event => event.name === name).ts;
  assert.ok(start('roomy') < start('altstack'));
});

test('an older log stays until a new one is whole', () => {
  assert.equal(sh(`mkdir kept; echo old >kept/log; for name in log new; do
                     trieconv record -o kept/$name -- ./absent || echo failed
                   done; ls kept; cat kept/log`), 'failed\nfailed\nlog\nold\n');
  assert.match(sh('trieconv record -o kept/log -- true; ls kept; trieconv info kept/log'), /^log\nkept.log\n.*packed/);
});
