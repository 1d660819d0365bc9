// What the tests against real compilers and viewers share.
import assert from 'node:assert/strict';
import {spawnSync} from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

export const root = path.resolve(new URL('../..', import.meta.url).pathname);
export const build = process.env.TRIECONV_BUILD;
export const scratch = fs.mkdtempSync(`${build}/scratch-`);
process.on('exit', () => fs.rmSync(scratch, {recursive: true}));

// Runs a command that must succeed, in the scratch directory, and returns its standard output.
export function sh(command, input = '') {
  const result = spawnSync('bash', ['-eo', 'pipefail', '-c', command], {
    cwd: scratch, input, encoding: 'utf8', maxBuffer: 1 << 30,
    env: {...process.env, MAKEFLAGS: '', PATH: `${build}:${process.env.PATH}`},
  });
  assert.equal(result.status, 0, `${command}\n${result.stderr}`);
  return result.stdout;
}

export function write(name, content) {
  fs.writeFileSync(`${scratch}/${name}`, content);
  return name;
}

export const lines = text => text.split('\n').filter(Boolean);

// Compiles and traces fixtures/calc.cpp afresh. Returns the directory of the program and its logs.
export function recordCalc(clang) {
  sh(`${root}/fixtures/record.sh ${clang} clang${clang}`);
  return `clang${clang}`;
}

export const XRAY = '-fxray-instrument -fxray-instruction-threshold=1';

// Runs an instrumented program as the README says to, and returns the log's name.
export function trace(program) {
  sh(`XRAY_OPTIONS="patch_premain=true xray_mode=xray-basic xray_logfile_base=new." \
      XRAY_BASIC_OPTIONS="func_duration_threshold_us=0 max_stack_depth=1000000" ./${program}
      mv new.* ${program}.log`);
  return `${program}.log`;
}

// A program that calls a function of each name once, from main. Returns "LOG -m PROGRAM".
export function traceNames(program, names) {
  const functions = names.map((_, i) => `void f${i}(void) { usleep(1); }`);
  write(`${program}.c`, `#include <unistd.h>\n${functions.join('\n')}
      int main(void) { ${names.map((_, i) => `f${i}();`).join(' ')} }`);
  sh(`clang-22 ${XRAY} ${program}.c -o ${program}`);
  const renames = names.flatMap((name, i) => ['--redefine-sym', `f${i}=${name}`]);
  assert.equal(spawnSync('objcopy', [...renames, program], {cwd: scratch}).status, 0);
  return `${trace(program)} -m ${program}`;
}

export const HOSTILE_NAMES = ['a;b', 'step 12', 'q"uote\\', '</script>', 'new\nline', 'é😀', '<&>'];

// Folded text as a map from path to number.
export function parseFolded(text) {
  return new Map(lines(text).map(line => /^(.*) (\d+)$/.exec(line)).map(m => [m[1], Number(m[2])]));
}

// Self values become inclusive ones.
export function addUp(stacks) {
  const totals = new Map();
  for (const [stack, value] of stacks) {
    const frames = stack.split(';');
    for (let depth = 1; depth <= frames.length; depth++) {
      const prefix = frames.slice(0, depth).join(';');
      totals.set(prefix, (totals.get(prefix) ?? 0) + value);
    }
  }
  return totals;
}

// The calls of a B/E trace, as sorted "tid depth name start duration" in nanoseconds.
export function loggedCalls(events) {
  const calls = [], open = [];
  for (const event of events) {
    if (event.ph === 'B')
      open.push(event);
    if (event.ph === 'E') {
      const {ts} = open.pop();
      calls.push(describeCall(event.tid, open.length, event.name, ts, event.ts - ts));
    }
  }
  return calls.sort();
}

export function describeCall(tid, depth, name, startUs, durationUs) {
  return `${tid} ${depth} ${name} ${Math.round(startUs * 1000)} ${Math.round(durationUs * 1000)}`;
}
