// Fresh logs of both compilers, against llvm-xray on those that it gets right.
import assert from 'node:assert/strict';
import test from 'node:test';
import {HOSTILE_NAMES, addUp, lines, parseFolded, recordCalc, root, sh, traceNames, write} from './support.mjs';

for (const clang of [14, 22]) {
  const dir = recordCalc(clang);
  for (const log of ['serve.basic', 'serve.fdr']) {
    const input = `${dir}/${log} -m ${dir}/calc`;
    const flat = `--tail-calls flat ${input}`;
    const theirs = kind => parseFolded(
        sh(`llvm-xray-22 stack ${input} --all-stacks --stack-format=flame --aggregation-type=${kind}`)
            .replaceAll('; ', ' '));

    test(`clang ${clang} ${log}: the calls of each stack`, () => {
      assert.deepEqual(parseFolded(sh(`trieconv stack ${flat} --weight count`)), theirs('count'));
    });

    test(`clang ${clang} ${log}: self times add up to its inclusive ticks`, () => {
      const ours = addUp(parseFolded(sh(`trieconv stack ${flat}`)));
      const hz = Number(sh(`od -An -j8 -N8 -tu8 ${dir}/${log}`));
      const counts = theirs('count');
      for (const [stack, ticks] of theirs('time'))
        assert.ok(Math.abs((ours.get(stack) ?? 0) - ticks * 1e9 / hz) <= (hz === 1e9 ? 0 : counts.get(stack)), stack);
    });

    test(`clang ${clang} ${log}: the sequence of begins and ends`, () => {
      const sequence = json => JSON.parse(json).traceEvents.filter(e => 'BE'.includes(e.ph))
          .sort((a, b) => a.tid - b.tid).map(e => `${e.pid} ${e.tid} ${e.ph} ${e.name}`);
      assert.deepEqual(sequence(sh(`trieconv convert ${flat}`)),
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

// The layouts that scripts depend on, with the same arguments for both tools, and flat tail calls.
const calc = 'clang22/calc';
sh(`trieconv convert -f yaml clang22/serve.basic >all.yaml
    { sed -n 1,8p all.yaml; grep -E 'thread: ([0-9]+), process: \\1,' all.yaml; } | trieconv convert -f raw >one.basic`);
const both = (command, filter = 'cat') =>
  [`trieconv ${command}${command.includes(' -m ') ? ' --tail-calls flat' : ''}`, `llvm-xray-22 ${command}`]
      .map(each => sh(`${each} | ${filter}`));
const SAME = [
  ['convert -f yaml clang22/serve.basic'],
  ['convert -f yaml --sort=false clang22/serve.basic'],
  [`convert -output-format=yaml -y -instr_map ${calc} clang22/throw.basic`],
  [`convert -f=yaml -y --no-demangle --instr_map=${calc} clang22/exit.basic`],
  ['convert -f yaml clang22/serve.fdr', 'grep -v custom-event | sort'],
  [`extract ${calc}`],
  [`extract -s --no-demangle ${calc}`],
  ['extract --symbolize clang14/calc', 'grep -v __xray'],
  ['fdr-dump clang22/serve.fdr'],
  ['fdr-dump --verify clang22/serve.fdr', 'sort'],
  [`account -f csv -kd -m ${calc} one.basic`, 'cut -d, -f1-7,9,10 | cut -d\\" -f1,2'],
  [`account -f csv -s max -r dsc -p 2 -m ${calc} one.basic`, 'cut -d, -f1-8'],
  ['account -f csv --recursive-calls-only one.basic', 'cut -d, -f1-7'],
  [`stack --per-thread-stacks -m ${calc} one.basic`, "sed '/leaf count/,$d' | grep -c ."],
  [`stack --stack-format=human -m ${calc} one.basic`, "sed -n '1,/^Sum/p; /^Sum/p'"],
  [`graph -e count -v max -m ${calc} one.basic`, 'sort'],
];
for (const [command, filter] of SAME)
  test(`same output: ${command}`, () => assert.equal(...both(command, filter)));

test('same output: the whole report of top stacks', () => {
  write('tiny.yaml', 'records:\n' + [[1, 0], [2, 1], [-2, 5], [2, 6], [3, 7], [-3, 9], [3, 9], [-3, 17], [-2, 20], [-1, 30]]
      .map(([id, tsc]) => `- {func-id: ${Math.abs(id)}, thread: 5, tsc: ${tsc}, kind: function-${id > 0 ? 'enter' : 'exit'}}\n`).join(''));
  sh('trieconv convert -f raw tiny.yaml -o tiny.basic');
  for (const flag of ['--per-thread-stacks', '--aggregate-threads', '--stack-format=human'])
    assert.equal(...both(`stack ${flag} tiny.basic`));
});

test('Graphviz draws both graphs, whatever the names', () => {
  const input = traceNames('names', [...HOSTILE_NAMES, 'a{|}b']);
  for (const command of [`graph ${input}`, `graph-diff ${input} names.log`]) {
    for (const marks of ['', '-e sum -v count -c sum -b max']) {
      const svg = sh(`trieconv ${command} ${marks} | dot -Tsvg 2>&1`);
      assert.doesNotMatch(svg, /Error|Warning/);
      for (const text of ['&lt;/script&gt;', 'q&quot;uote\\', 'a{|}b'])
        assert.ok(svg.includes(`>${text}</text>`), text);
    }
  }
});

test('a fleet is a map and a merge, under GNU parallel', () => {
  const logs = 'clang22/*.basic clang22/*.fdr';
  const mapped = sh(`parallel trieconv stack -q --merge-threads -m ${calc} {} -o {/}.folded.zst ::: ${logs}
                     trieconv stack *.folded.zst`);
  assert.equal(mapped, sh(`trieconv stack --merge-threads -m ${calc} ${logs}`));
});
