// Rule 7 against the true stacks of programs that throw or jump.
import assert from 'node:assert/strict';
import test from 'node:test';
import {build, lines, root, sh} from './support.mjs';

// The logs have a made-up clock, so every run scores the same. docs/performance.md has live figures.
const LEAST_PERCENT = 90;

const depthOf = stacks => Math.max(...stacks.map(line => line.split(';').length));

test('calls are on their true stacks', async t => {
  sh(`TRUTH_STEADY=1 ${root}/tests/real/unwinding/record.sh .`);
  const logs = lines(sh('ls *.log'));
  assert.equal(logs.length, 24);
  for (const log of logs) {
    await t.test(log, () => {
      const score = sh(`${build}/score ${log} ${log.replace(/log$/, 'truth')}`);
      const [percent, nodes, depth, trueNodes, trueDepth] = score.match(/[\d.]+/g).map(Number);
      assert.ok(percent >= LEAST_PERCENT && nodes <= 3 * trueNodes && depth <= 2 * trueDepth, score);
    });
  }
});

// The truth has every exit, so the frames that a piece of it leaves open really were open.
test('snapshots without a skipped frame are left alone', () => {
  for (const truth of lines(sh('ls *.truth'))) {
    for (const records of [170, 300, 2200, 17000]) {
      const stacks = option => sh(`head -c ${32 * records} ${truth} | trieconv stack -q ${option} -`);
      assert.equal(stacks(''), stacks('--no-inference'), `${records} records of ${truth}`);
    }
  }
});

// A ring has lost the entries of main and of the catcher.
test('a log that starts late keeps its callers', () => {
  for (const log of ['tune_ledger-O1', 'tune_parser-O1', 'tune_server-O1', 'tune_shell-O1']) {
    const stacks = suffix => lines(sh(`f=${log}.${suffix}; (head -c 32 $f; tail -c ${32 * 200000} $f) |
        trieconv stack -q --merge-threads -`));
    const roots = found => new Set(found.map(line => line.split(/[; ]/)[0]));
    const [inferred, truth] = [stacks('log'), stacks('truth')];
    assert.deepEqual(roots(inferred), roots(truth), log);
    assert.ok(depthOf(inferred) <= depthOf(truth) + 5, log);
  }
});

// As in a snapshot of a server, no exit of the catcher proves that anything was thrown.
test('a log that ends early stays shallow', () => {
  for (const log of ['tune_ledger-O1', 'tune_parser-O1', 'tune_server-O1', 'tune_config-O1']) {
    const depth = suffix => depthOf(lines(sh(`head -c ${32 * 300000} ${log}.${suffix} |
        trieconv stack -q --merge-threads -`)));
    assert.ok(depth('log') <= depth('truth') + 5, log);
  }
});

test('a recursion that exits is left whole', () => {
  const expectWhole = (flags, depth, sleep) => {
    sh(`clang-22 ${flags} ${root}/tests/real/programs/recursion.c -o recursion`);
    sh(`trieconv record -o recursion.bin ./recursion ${depth} ${sleep}`);
    assert.equal(lines(sh('trieconv stack -q --weight count recursion.bin'))
        .filter(line => /array 1$/.test(line)).length, depth, flags);
  };
  expectWhole('-fxray-instrument -fxray-instruction-threshold=1', 60, 0);
  expectWhole('-fxray-instrument -fxray-instruction-threshold=1', 600, 0);
  // Its pauses would pass for the unwinder's, but our own recorder leaves no frame without an exit.
  expectWhole('-finstrument-functions', 600, 1);
});
