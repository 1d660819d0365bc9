// Chrome traces in catapult, the importer behind chrome://tracing.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import vm from 'node:vm';
import {randomTree, takesTime} from './random-tree.mjs';
import {HOSTILE_NAMES, addUp, describeCall, lines, loggedCalls, parseFolded, root, sh, traceNames}
  from './support.mjs';

// The package's entry point needs Python 2, so its HTML imports are followed here instead.
function loadCatapult() {
  const base = `${root}/tests/real/node_modules/traceviewer/tracing`;
  const libraries = lines(sh(`find ${base}/third_party -name '*.js' | sort`));
  const context = vm.createContext({
    isVinn: true, console, setTimeout, atob, btoa, TextDecoder, performance,
    navigator: {userAgent: '', platform: ''},
  });
  vm.runInContext('var global = this, self = this;', context);
  const loaded = new Set();
  const tags = /<!--.*?-->|<link rel="import"\s+href="(.*?)"|<script src="(.*?)"|<script>(.*?)<\/script>/gs;
  function load(page) {
    if (loaded.has(page))
      return;
    loaded.add(page);
    for (const [, href, src, code] of fs.readFileSync(base + page, 'utf8').matchAll(tags)) {
      if (href)
        load(href);
      else if (src)
        vm.runInContext(fs.readFileSync(libraries.find(f => f.endsWith(src)), 'utf8'), context, src);
      else if (code)
        vm.runInContext(code, context, page);
    }
  }
  for (const page of ['base/timing', 'importer/import', 'model/model',
                      'extras/importer/trace_event_importer', 'extras/importer/gzip_importer'])
    load(`/tracing/${page}.html`);
  return context.tr;
}

const tr = loadCatapult();
const convert = options => sh(`trieconv convert ${options}`);
const logged = options => loggedCalls(JSON.parse(convert(options)).traceEvents);
const fixture = log => `${root}/fixtures/clang22/${log} -m ${root}/fixtures/clang22/calc`;
const depthOf = slice => slice.parentSlice ? depthOf(slice.parentSlice) + 1 : 0;

// Fails on any warning but the one that this version gives for every trace in nanoseconds.
function seenCalls(options) {
  const model = new tr.Model(), settings = new tr.importer.ImportOptions();
  settings.shiftWorldToZero = settings.showImportWarnings = false;
  new tr.importer.Import(model, settings).importTraces([convert(options)]);
  assert.deepEqual([...model.importWarnings].filter(w => w.type !== 'low_resolution_timer'), []);
  return [...model.getAllThreads()].flatMap(thread => [...thread.sliceGroup.slices]
      .filter(slice => !/^(custom|typed) event$/.test(slice.title))
      .map(slice => describeCall(thread.tid, depthOf(slice), slice.title, slice.start * 1000,
                                 slice.duration * 1000))).sort();
}

const hostile = traceNames('names', HOSTILE_NAMES);

for (const form of ['duration', 'complete']) {
  for (const log of ['serve.basic', 'serve.fdr', 'ring.fdr', 'blocked.fdr', 'fork.basic',
                     'throw.basic', 'exit.basic']) {
    test(`${log}, ${form} events: it sees every call, with its time and depth`, () => {
      assert.deepEqual(seenCalls(`${fixture(log)} --events ${form}`), logged(fixture(log)));
    });
  }

  test(`${form} events: calls a nanosecond apart are exact`, () => {
    const {log, calls} = randomTree(2, 0);
    assert.deepEqual(seenCalls(`${log} --events ${form}`), calls);
  });

  // catapult nests by time alone, so a zero-length call at the edge of another may change depth.
  test(`${form} events: ties lose no call, and misplace none that takes time`, () => {
    const {log, calls} = randomTree(3, 0.1);
    const seen = seenCalls(`${log} --events ${form}`);
    assert.equal(seen.length, calls.length);
    assert.deepEqual(seen.filter(takesTime), calls.filter(takesTime));
  });

  test(`${form} events: no function name upsets it`, () => {
    const calls = seenCalls(`${hostile} --events ${form}`);
    assert.equal(calls.length, HOSTILE_NAMES.length + 1);
    for (const name of HOSTILE_NAMES)
      assert.ok(calls.some(call => call.includes(` 1 ${name} `)), name);
  });

  test(`${form} events: totals are the same alone and beside the timeline`, () => {
    const serve = fixture('serve.fdr');
    assert.deepEqual(seenCalls(`${serve} --totals --events ${form}`),
                     [...logged(serve), ...seenCalls(`${serve} --format totals`)].sort());
  });
}

test('a total is the time in the outermost calls of its function', () => {
  const serve = fixture('serve.fdr'), expected = new Map();
  for (const [stack, ns] of addUp(parseFolded(convert(`${serve} --format folded`)))) {
    const callers = stack.split(';'), name = callers.pop();
    if (!callers.includes(name) && !/^thread.\d+$/.test(name))
      expected.set(name, (expected.get(name) ?? 0) + ns);
  }
  const seen = seenCalls(`${serve} --format totals`).map(c => /^\d+ 0 Total (.*) 0 (\d+)$/.exec(c));
  assert.ok(expected.has('main'));
  assert.deepEqual(new Map(seen.map(([, name, ns]) => [name, Number(ns)])), expected);
});
