// Rule 7 against the true stacks of programs that throw or jump.
import assert from 'node:assert/strict';
import test from 'node:test';
import {build, lines, root, sh} from './support.mjs';

// The method reads pauses, so a busy machine costs it a little. docs/performance.md has the figures.
const LEAST_PERCENT = 85;

test('calls are on their true stacks', async t => {
  sh(`${root}/tests/real/unwinding/record.sh .`);
  const logs = lines(sh('ls *.log'));
  assert.equal(logs.length, 22);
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
