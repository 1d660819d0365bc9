// Timelines in the trace engine of Chrome's DevTools.
import assert from 'node:assert/strict';
import test from 'node:test';
import {HOSTILE_NAMES, describeCall, lines, loggedCalls, root, sh, traceNames} from './support.mjs';

// The engine expects a browser, or a newer Node.js than Debian's.
Array.prototype.toSorted ??= function(compare) { return [...this].sort(compare); };
globalThis.CustomEvent ??= class extends Event {};
await import('@paulirish/trace_engine/analyze-trace.mjs');
const {TraceModel} = await import('@paulirish/trace_engine/models/trace/trace.js');

const events = options => JSON.parse(sh(`trieconv convert ${options}`)).traceEvents;

async function seenCalls(options) {
  const model = TraceModel.Model.createWithAllHandlers();
  await model.parse(events(options));
  return [...model.parsedTrace().data.Renderer.entryToNode].filter(([e]) => e.ph !== 'i')
      .map(([e, node]) => describeCall(e.tid, node.depth, e.name, e.ts, e.dur)).sort();
}

for (const log of ['serve.basic', 'serve.fdr', 'ring.fdr', 'fork.basic']) {
  const input = `${root}/fixtures/clang22/${log} -m ${root}/fixtures/clang22/calc`;
  test(`${log}: it sees every call, with its time and depth`, async () => {
    assert.deepEqual(await seenCalls(input), loggedCalls(events(input)));
  });
}

const serve = `${root}/fixtures/clang14/serve.fdr -m ${root}/fixtures/clang14/calc`;

test('complete events show the same calls, where none ends with its caller', async () => {
  const flat = `${serve} --tail-calls flat`;
  assert.deepEqual(await seenCalls(`${flat} --events complete`), loggedCalls(events(flat)));
});

test('totals are the same alone and beside the timeline', async () => {
  const alone = await seenCalls(`${serve} --format totals`);
  assert.equal(alone.length, 12);
  assert.deepEqual((await seenCalls(`${serve} --totals`)).filter(c => c.includes(' Total ')), alone);
});

test('no function name upsets it', async () => {
  const engineWords = lines(sh(`grep -rhoE "['\\"][A-Za-z_][A-Za-z0-9_:]{2,60}['\\"]" --include=*.js \
      --include=*.d.ts ${root}/tests/real/node_modules/@paulirish/trace_engine/models/trace \
      | tr -d "'\\"" | sort -u`));
  const names = [...engineWords, ...HOSTILE_NAMES];
  const calls = await seenCalls(traceNames('names', names));
  assert.equal(calls.length, names.length + 1);
  for (const name of HOSTILE_NAMES)
    assert.ok(calls.some(call => call.includes(` 1 ${name} `)), name);
});
