// Rule 7 against the true stacks of programs that throw or jump. The logs have a made-up clock, so
// every run scores the same. docs/performance.md has live figures.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import {XRAY, build, lines, root, scratch, sh, trace} from './support.mjs';

const sources = `${root}/tests/real/unwinding`;
const RECORD_BYTES = 32;

const depthOf = stacks => Math.max(...stacks.map(line => line.split(';').length));
const programs = pattern => lines(sh(`ls ${pattern}.log`)).map(log => log.replace(/\.log$/, ''));

function expectScore(least, name, program = '') {
  const score = sh(`${build}/score ${name}.log ${name}.truth ${program}`);
  const [percent, , depth, , trueDepth] = score.match(/[\d.]+/g).map(Number);
  assert.ok(percent >= least && depth <= 3 * trueDepth, `${name}: ${score}`);
}

function record(name, command) {
  sh(`${command} truth.o -o ${name}; TRUTH_STEADY=1 TRUTH_BASE=${name} ./${name}`);
}

test('with the program, calls are on their true stacks', () => {
  sh(`TRUTH_STEADY=1 ${sources}/record.sh .`);
  assert.equal(programs('*').length, 40);
  for (const name of programs('*'))
    expectScore(name.includes('sheet') ? 98 : 99, name, name);
});

test('without it, most are, where the catcher returns', () => {
  for (const name of programs('tune_*'))
    expectScore(75, name);
});

test('a packed log keeps what the code decided', () => {
  for (const name of ['aside_travel-O1', 'aside_heat-O2', 'aside_sheet-O2']) {
    sh(`trieconv convert -q -f packed -m ${name} ${name}.log -o packed; trieconv convert -q -f packed packed -o again`);
    for (const options of ['', '--no-inference --max-depth 20', '--from 100us --to 300us']) {
      const expected = sh(`trieconv stack -q ${options} -m ${name} ${name}.log`);
      for (const packed of ['packed', 'again'])
        assert.equal(sh(`trieconv stack -q ${options} ${packed}`), expected, `${name} ${options}`);
    }
  }
});

// The truth has every exit, so the frames that a piece of it leaves open really were open.
test('snapshots without a skipped frame are left alone', () => {
  for (const name of programs('tune_*-O2')) {
    for (const records of [170, 2200, 17000]) {
      const stacks = option => sh(`head -c ${RECORD_BYTES * records} ${name}.truth | trieconv stack -q ${option} -`);
      assert.equal(stacks(''), stacks('--no-inference'), `${records} records of ${name}`);
    }
  }
});

const RINGS = ['tune_ledger-O1', 'tune_parser-O1', 'tune_server-O1', 'tune_shell-O1'];

// A ring has lost the entries of main and of the catcher.
test('a log that starts late keeps its callers', () => {
  for (const name of RINGS) {
    for (const map of ['', `-m ${name}`]) {
      const stacks = suffix => lines(sh(`f=${name}.${suffix}; (head -c 32 $f; tail -c ${RECORD_BYTES * 200000} $f) |
          trieconv stack -q --merge-threads ${map} -`));
      const roots = found => new Set(found.map(line => line.split(/[; ]/)[0]));
      const [inferred, truth] = [stacks('log'), stacks('truth')];
      assert.deepEqual(roots(inferred), roots(truth), `${name} ${map}`);
      assert.ok(depthOf(inferred) <= depthOf(truth) + 12, `${name} ${map}`);
    }
  }
});

// As in a snapshot of a server: no exit is of the catcher, and it has no entry either.
test('the middle of a log stays shallow', () => {
  for (const name of RINGS) {
    const depth = suffix => depthOf(lines(sh(`f=${name}.${suffix}
        (head -c 32 $f; dd if=$f bs=${RECORD_BYTES * 100000} skip=1 count=2) | trieconv stack -q --merge-threads -m ${name} -`)));
    assert.ok(depth('log') <= depth('truth') + 5, name);
  }
});

test('other ways to build and link', () => {
  record('fixed', `clang++-22 -O2 ${XRAY} -fno-pic -no-pie -static-libstdc++ ${sources}/tune_ledger.cpp`);
  record('unstubbed', `clang-22 -O2 ${XRAY} -fno-plt -fuse-ld=lld ${sources}/aside_stackvm.c`);
  record('sparse', `clang++-22 -O1 -fno-inline -fxray-instrument -fxray-instruction-threshold=30 -fxray-ignore-loops \
      ${sources}/tune_server.cpp`);
  for (const name of ['fixed', 'unstubbed', 'sparse'])
    expectScore(99, name, name);
});

// As XRay's duration threshold does, drops each short call with no event left inside, if `gone`
// agrees, given its time. The truth must lose the same calls as the log.
function withoutLeaves(file, gone) {
  const bytes = fs.readFileSync(`${scratch}/${file}`), kept = [bytes.subarray(0, RECORD_BYTES)];
  const timeOf = record => record.readBigUInt64LE(8), isEntry = record => record[3] === 0;
  for (let at = RECORD_BYTES; at < bytes.length; at += RECORD_BYTES) {
    const record = bytes.subarray(at, at + RECORD_BYTES), last = kept.at(-1);
    const endsLeaf = kept.length > 1 && isEntry(last) && !isEntry(record) && last.readInt32LE(4) === record.readInt32LE(4);
    if (endsLeaf && timeOf(record) - timeOf(last) < 1000 && gone(timeOf(last)))
      kept.pop();
    else
      kept.push(record);
  }
  fs.writeFileSync(`${scratch}/thin.${file.split('.')[1]}`, Buffer.concat(kept));
}

test('a log without its short calls', () => {
  const dropped = new Set();
  withoutLeaves('tune_regex-O2.log', time => dropped.add(time));
  withoutLeaves('tune_regex-O2.truth', time => dropped.has(time));
  assert.ok(dropped.size > 10000);
  expectScore(99, 'thin', 'tune_regex-O2');
});

// Unoptimized, both builds have the same functions and calls, so one's log fits the other.
test('aarch64 code', () => {
  for (const [compiler, source] of [['clang++-22', 'aside_travel.cpp'], ['clang-22', 'aside_elevator.c']]) {
    record('native', `${compiler} -O0 ${XRAY} ${sources}/${source}`);
    sh(`${compiler} --target=aarch64-linux-gnu -O0 ${XRAY} -c ${sources}/${source} -o cross.o
        aarch64-linux-gnu-g++ cross.o -o cross`);
    expectScore(99, 'native', 'cross');
  }
});

test('a recursion that exits is left whole', () => {
  sh(`clang-22 ${XRAY} ${root}/tests/real/programs/retry.c -o retry`);
  const log = trace('retry');
  for (const map of ['', '-m retry'])
    assert.equal(depthOf(lines(sh(`trieconv stack -q --merge-threads --weight count ${map} ${log}`))), 201);
  assert.match(sh(`trieconv stack ${log} 2>&1`), /201 calls stay open.* -m/);
  assert.doesNotMatch(sh(`trieconv stack -m retry ${log} 2>&1`), /stay open/);
});

test('a recorded recursion that exits is left whole', () => {
  for (const flags of [XRAY, '-finstrument-functions']) {
    sh(`clang-22 ${flags} ${root}/tests/real/programs/recursion.c -o recursion`);
    sh('trieconv record -o recursion.bin ./recursion 600 1');
    assert.equal(lines(sh('trieconv stack -q --weight count recursion.bin'))
        .filter(line => /array 1$/.test(line)).length, 600, flags);
  }
});
