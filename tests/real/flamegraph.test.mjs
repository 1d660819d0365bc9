// Folded stacks in flamegraph.pl.
import assert from 'node:assert/strict';
import test from 'node:test';
import {HOSTILE_NAMES, addUp, parseFolded, root, sh, traceNames} from './support.mjs';

function drawnFrames(folded) {
  const svg = sh(`perl $(dpkg -L libdevel-nytprof-perl | grep /flamegraph.pl$) --countname ns --minwidth 0`,
                 folded);
  return [...svg.matchAll(/<title>(.*) \(([\d,]+) ns, /g)]
      .map(match => [match[1], Number(match[2].replaceAll(',', ''))]);
}

test('each box is as wide as its calls are long', () => {
  const input = `${root}/fixtures/clang22/serve.fdr -m ${root}/fixtures/clang22/calc --names short`;
  const folded = sh(`trieconv stack --merge-threads ${input}`);
  const totals = [...addUp(parseFolded(folded))].map(([stack, ns]) => [stack.split(';').pop(), ns]);
  const drawn = drawnFrames(folded).filter(([name]) => name !== 'all');
  assert.deepEqual(drawn.sort(), totals.sort());

  const main = JSON.parse(sh(`trieconv convert --events complete ${input}`)).traceEvents
      .find(event => event.name === 'main');
  assert.equal(new Map(drawn).get('main'), Math.round(main.dur * 1000));
});

test('a name is one box, whatever it holds', () => {
  const drawn = drawnFrames(sh(`trieconv stack --merge-threads ${traceNames('names', HOSTILE_NAMES)}`));
  assert.equal(drawn.length, HOSTILE_NAMES.length + 2);
  assert.ok(new Map(drawn).has('step_12'));
});
