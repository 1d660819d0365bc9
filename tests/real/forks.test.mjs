// In XRay's basic mode a forked child writes its parent's unflushed records again. Each call must
// count once all the same.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import {XRAY, parseFolded, root, scratch, sh, write} from './support.mjs';

const RECORD_BYTES = 32;
const TIME_OFFSET = 8;

sh(`clang-22 ${XRAY} -pthread ${root}/tests/real/programs/forks.c -o forks`);

// Runs the program, which writes forks.log. Returns the true number of calls of `work`.
function record(how, bufferRecords = 1024) {
  return sh(`XRAY_OPTIONS="patch_premain=true xray_mode=xray-basic xray_logfile_base=new." \
      XRAY_BASIC_OPTIONS="func_duration_threshold_us=0 thread_buffer_size=${bufferRecords}" \
      ./forks ${how}
      mv new.* forks.log`).length;
}

// Gives the log another clock, whatever the machine's speed: `clock` maps the rank of a time, and
// the number of times, to nanoseconds.
function retime(clock) {
  const log = fs.readFileSync(`${scratch}/forks.log`);
  const places = [];
  for (let offset = RECORD_BYTES; offset < log.length; offset += RECORD_BYTES)
    places.push(offset + TIME_OFFSET);
  const times = [...new Set(places.map(at => log.readBigUInt64LE(at)))].sort((a, b) => Number(a - b));
  const ranks = new Map(times.map((time, rank) => [time, rank]));
  for (const at of places)
    log.writeBigUInt64LE(times[0] + BigInt(clock(ranks.get(log.readBigUInt64LE(at)), times.length)), at);
  write('forks.log', log);
}

// `main` is entered once. Only a child that returned from it would show it again.
function assertCounts(workCalls) {
  const counts = {main: 0, work: 0};
  for (const [stack, count] of parseFolded(sh('trieconv stack --weight count forks.log -m forks'))) {
    const name = stack.split(';').at(-1);
    if (name in counts)
      counts[name] += count;
  }
  assert.deepEqual(counts, {main: 1, work: workCalls});
}

const CASES = [
  ['children that end before the parent flushes', 'workers 100'],
  ['children that log nothing', 'silent 100'],
  ['children that inherit only the entry of main', 'first-workers 5'],
  ['children that inherit only the entry of main, and log nothing', 'first-silent 5'],
  ['children that end late, in any order', 'late-workers 20'],
  ['children that log nothing and end late, in order', 'late-silent 20'],
  ['children that log nothing and end late, in any order', 'shuffled-silent 20'],
  ['processes that flush at the same time', 'prefork 4'],
  ['grandchildren', 'family 3'],
  ['children that call exec or _exit', 'unflushed 4'],
  ['children of several threads', 'threads 8'],
];

for (const [name, how] of CASES)
  for (const bufferRecords of [1024, 7])
    test(`${name}, with buffers of ${bufferRecords}`, () => assertCounts(record(how, bufferRecords)));

test('each child is reported as one repeat', () => {
  record('first-silent 5');
  assert.match(sh('trieconv info forks.log'), /\b5 repeated buffers/);
});

// Two calls of `work` fit in a tick, so real records are equal.
for (const how of ['unflushed 4', 'first-workers 5', 'late-workers 20', 'shuffled-silent 20'])
  test(`a coarse clock: ${how}`, () => {
    const workCalls = record(how);
    retime(rank => 1000 * Math.floor(rank / 4));
    assertCounts(workCalls);
  });

test('a clock that is set back', () => {
  const workCalls = record('late-workers 20');
  retime((rank, count) => 100 * rank - (rank > count / 2 ? 30 * count + 1 : 0));
  assertCounts(workCalls);
});
