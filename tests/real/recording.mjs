// What the tests of `trieconv record` share.
import assert from 'node:assert/strict';
import {spawnSync} from 'node:child_process';
import {XRAY, build, parseFolded, root, scratch, sh} from './support.mjs';

export const programs = `${root}/tests/real/programs`;
export const FLAGS = `-g -w -D_GNU_SOURCE -pthread -I${root}/include`;
export const HOOKS = '-finstrument-functions';
// A tail call to untraced code would end its caller.
export const SLEDS = `${XRAY} -fno-optimize-sibling-calls`;

const compilers = (cc, cxx, options) =>
  ({name: `${cc} ${options}`, cc: `${cc} ${options} ${FLAGS}`, cxx: `${cxx} ${options} ${FLAGS}`,
    logsInlined: options.includes(HOOKS)});

export const BUILDS = [
  compilers('gcc', 'g++', `-O2 ${HOOKS}`),
  compilers('gcc', 'g++', `-O0 -no-pie -fno-pie ${HOOKS}`),
  compilers('clang-22', 'clang++-22', `-O2 ${HOOKS}`),
  compilers('clang-22', 'clang++-22', `-O2 ${SLEDS}`),
  compilers('clang-14', 'clang++-14', `-O2 ${SLEDS}`),
];

export function record(...command) {
  sh('rm -f log');
  return spawnSync(`${build}/trieconv`, ['record', '-o', 'log', ...command],
      {cwd: scratch, encoding: 'utf8', input: 'input'});
}

// The command stays native, so only the times are not the emulated program's.
export function emulate(machine, cc) {
  sh(`make -s -C ${root} BUILD=${scratch}/${machine} CC='${cc}' CFLAGS='-O2 -Werror' \
      ${scratch}/${machine}/libtrieconv-record.so`);
  const qemu = [`qemu-${machine}`, '-L', `/usr/${machine}-linux-gnu`];
  return {plain: qemu.join(' '),
    recorded: [...qemu, '-E', `LD_PRELOAD=${scratch}/${machine}/libtrieconv-record.so`]};
}

// On a busy machine, any recording may have these.
const withoutWaits = text => text.replace(/^trieconv: threads waited for the recorder .*\n/m, '');
const HIDE_WAITS = `--hide '^\\[recorder\\]$'`;

// Records a command that must succeed and lose nothing, and returns its standard output.
export function run(...command) {
  const {status, stdout, stderr} = record(...command);
  assert.deepEqual([status, withoutWaits(stderr)], [0, '']);
  return stdout;
}

const folded = options => Object.fromEntries(
    [...parseFolded(sh(`trieconv stack -q --merge-threads --names short ${options} log`))].filter(([, n]) => n > 0));

export const counts = (options = HIDE_WAITS) => folded(`--aggregation-type count ${options}`);
export const selfTimes = () => folded('');
export const timeline = (logs = 'log') =>
  JSON.parse(sh(`trieconv convert -q -f chrome --names short ${logs}`)).traceEvents;
export const threadNames = () =>
  timeline().filter(event => event.name === 'thread_name').map(event => event.args.name).sort();
export const total = name => Object.entries(counts())
    .filter(([stack]) => stack.split(';').at(-1) === name).reduce((sum, [, count]) => sum + count, 0);
export const partialCalls = () =>
  timeline().filter(event => event.ph === 'B' && event.cat === 'partial').map(event => event.name);

// The stacks as a build logs them: without inlined calls, unless it has hooks.
export function asLoggedBy({logsInlined}, stacks) {
  return logsInlined ? stacks : Object.fromEntries(Object.entries(stacks)
      .filter(([stack]) => !/;inlined\w*$/.test(stack))
      .map(([stack, count]) => [stack.replace(/;inlined\w*/g, ''), count]));
}

// The omission must show when `record` ends, in `info`, to `--strict`, and in a copy of the log.
export function expectOmission(stderr, pattern) {
  assert.match(stderr, pattern);
  assert.match(sh('trieconv info log'), pattern);
  assert.match(sh('trieconv stack --strict log 2>&1 && echo || true'), /--strict refuses/);
  assert.match(sh('trieconv convert -q -f packed log | trieconv info -'), pattern);
}

// The tests of stacks, which hold on every machine. `launch` runs a program as `run` does.
export async function testStacks(t, compiler, launch) {
  const expect = (program, name, stacks) => {
    launch(program, name);
    assert.deepEqual(counts(), asLoggedBy(compiler, {main: 1, [`main;${name}`]: 1,
      ...Object.fromEntries(Object.entries(stacks).map(([stack, count]) =>
        [stack.replace(/^;/, `main;${name};`), count]))}));
  };
  sh(`${compiler.cc} ${programs}/situations.c -o situations & ${compiler.cc} ${programs}/fibres.c -o fibres
      wait $!; ${compiler.cxx} ${programs}/throws.cpp -o throws`);

  await t.test('every call is logged', () => expect('./situations', 'calls',
      {';repeat': 1, ';repeat;inlined': 200000, ';repeat;inlined;leaf': 200000}));
  await t.test('longjmp, and then a large frame', () => {
    expect('./situations', 'jumps',
        {';outer': 3, ';outer;inlined_middle': 3, ';outer;inlined_middle;jumper': 3, ';roomy': 1});
    assert.deepEqual(partialCalls(), []);
  });
  await t.test('pthread_exit', () => {
    expect('./situations', 'quits', {'quitter': 1, 'quitter;quit': 1, 'destructor': 1});
    assert.deepEqual(partialCalls(), []);
  });
  await t.test('a signal stack', () => expect('./situations', 'altstack',
      {';interrupted': 1, ';interrupted;handler': 1, ';interrupted;leaf': 1}));
  await t.test("a catcher's time is its own", () => {
    expect('./throws', 'catches', {';passer': 5, ';passer;thrower': 5, ';roomy': 5});
    assert.deepEqual(partialCalls(), []);
    const times = selfTimes();
    assert.ok(compiler.isEmulated || times['main;catches'] > 99e6, JSON.stringify(times));
  });
  await t.test('an exception past one inlined call, into another', () => {
    expect('./throws', 'inlines', {';inlined_catcher': 5, ';inlined_catcher;inlined_passer': 5,
      ';inlined_catcher;inlined_passer;thrower': 5, ';inlined_catcher;roomy': 5, ';leaf': 1});
    assert.deepEqual(partialCalls(), []);
  });
  await t.test('a cleanup on the way', () => expect('./throws', 'cleans', {';cleaner': 1,
    ';cleaner;passer': 1, ';cleaner;passer;thrower': 1, ';cleaner;clean': 1, ';cleaner;clean;leaf': 1,
    ';roomy': 1}));

  const tasks = {'task': 3, 'task;roomy': 3000, 'task;roomy;leaf': 3000, 'task;yield': 2997};
  await t.test('a track for each fibre', () => {
    expect('./fibres', 'on_heap', {...tasks, ';prepare': 1, ';schedule': 1, ';schedule;resume': 3000});
    assert.deepEqual(threadNames().filter(name => name.startsWith('fibre ')),
        ['fibre 1', 'fibre 2', 'fibre 3']);
  });
  await t.test("fibres whose stacks are a function's variables", () => expect('./fibres', 'on_stack',
      {...tasks, ';host': 1, ';host;prepare': 1, ';host;schedule': 1, ';host;schedule;resume': 3000,
        ';roomy': 1, ';roomy;leaf': 1}));
  await t.test('fibres that move between threads', () => {
    expect('./fibres', 'moving', {...tasks, ';prepare': 1, 'take_turns': 2, 'take_turns;resume': 3000});
    assert.deepEqual(partialCalls(), []);
  });

  const library = name => `${compiler.cc} -shared -fPIC -nostartfiles -DNAME=${name} plugin.c -o ${name}.so`;
  sh(`echo 'volatile int v; __attribute__((noinline)) static void NAME(void) { v++; }
            void entry(void) { NAME(); }' >plugin.c
      ${library('first')}; ${library('second')}; cp first.so plugin.so`);
  await t.test('libraries that take turns at one address and in one file', () =>
    expect('./situations', 'plugins',
        {';use': 2, ';use;entry': 2, ';use;entry;first': 1, ';use;entry;second': 1}));
  await t.test('RTLD_DEEPBIND and dlmopen', () => expect('./situations', 'isolated',
      {';use': 3, ';use;entry': 3, ';use;entry;first': 2, ';use;entry;second': 1}));
}

// `cc` compiles for XRay, and `link` links without its runtime. `plain` runs the program unrecorded.
export function testRegisters(cc, link, plain, launch) {
  sh(`${cc} -O2 -fxray-instrument -fno-pie -c ${programs}/registers.c
      ${link} -no-pie -pthread registers.o -o registers`);
  const expected = sh(`${plain} ./registers`);
  assert.equal(launch('./registers'), expected);
  const hasEvents = expected.includes('events');
  assert.deepEqual(counts(), {plain: 5000, tail: 5000, argument: 5000, ...hasEvents && {events: 5000}});
  const found = args => timeline().filter(event => JSON.stringify(event.args) === args).length;
  assert.deepEqual([found('{"arg0":5}'), found('{"data":"hello"}'), found('{"type":9,"data":"hello"}')],
      [5000, hasEvents * 5000, hasEvents * 5000]);
}
