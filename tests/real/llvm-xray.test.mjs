// Fresh logs of both compilers, against llvm-xray on those that it gets right.
import assert from 'node:assert/strict';
import test from 'node:test';
import {addUp, lines, parseFolded, recordCalc, root, sh} from './support.mjs';

for (const clang of [14, 22]) {
  const dir = recordCalc(clang);
  for (const log of ['serve.basic', 'serve.fdr']) {
    const input = `${dir}/${log} -m ${dir}/calc`;
    const theirs = kind => parseFolded(
        sh(`llvm-xray-22 stack ${input} --all-stacks --stack-format=flame --aggregation-type=${kind}`)
            .replaceAll('; ', ' '));

    test(`clang ${clang} ${log}: the calls of each stack`, () => {
      assert.deepEqual(parseFolded(sh(`trieconv stack ${input} --weight count`)), theirs('count'));
    });

    test(`clang ${clang} ${log}: self times add up to its inclusive ticks`, () => {
      const ours = addUp(parseFolded(sh(`trieconv stack ${input}`)));
      const hz = Number(sh(`od -An -j8 -N8 -tu8 ${dir}/${log}`));
      const counts = theirs('count');
      for (const [stack, ticks] of theirs('time'))
        assert.ok(Math.abs((ours.get(stack) ?? 0) - ticks * 1e9 / hz) <= (hz === 1e9 ? 0 : counts.get(stack)), stack);
    });

    test(`clang ${clang} ${log}: the sequence of begins and ends`, () => {
      const sequence = json => JSON.parse(json).traceEvents.filter(e => 'BE'.includes(e.ph))
          .sort((a, b) => a.tid - b.tid).map(e => `${e.pid} ${e.tid} ${e.ph} ${e.name}`);
      assert.deepEqual(sequence(sh(`trieconv convert ${input}`)),
                       sequence(sh(`llvm-xray-22 convert -f trace_event -y --sort=false ${input}`)));
    });
  }

  test(`clang ${clang}: fresh logs hold the same calls as the fixtures`, () => {
    const counts = (base, log) =>
      lines(sh(`trieconv stack --merge-threads --weight count ${base}/${log} -m ${base}/calc`));
    for (const log of ['throw.basic', 'exit.basic', 'fork.basic'])
      assert.deepEqual(counts(dir, log), counts(`${root}/fixtures/${dir}`, log));
  });
}
