// Our files in speedscope itself, which runs in headless Chromium and exports what it has read.
import assert from 'node:assert/strict';
import {spawn} from 'node:child_process';
import {once} from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import {json} from 'node:stream/consumers';
import test from 'node:test';
import {pathToFileURL} from 'node:url';
import {randomTree, takesTime} from './random-tree.mjs';
import {HOSTILE_NAMES, describeCall, loggedCalls, parseFolded, root, scratch, sh, traceNames, write}
  from './support.mjs';

// Runs in the page. Each request reports on one file, and is answered with the next.
async function drive(server) {
  let finish, complaints, result = {};
  console.warn = message => complaints?.push(String(message));
  window.alert = error => finish({error});
  console.log = (what, error) => what === 'Failed to load format' && finish({error: `${error}`});
  console.timeEnd = label => label === 'import' &&
      setTimeout(() => dispatchEvent(new KeyboardEvent('keydown', {key: 's', ctrlKey: true})), 100);
  URL.createObjectURL = blob => blob.text().then(text => finish({saved: JSON.parse(text)}));
  HTMLAnchorElement.prototype.click = () => {};
  for (;;) {
    const file = await (await fetch(server, {method: 'POST', body: JSON.stringify(result)})).json();
    complaints = [];
    result = await new Promise(resolve => {
      finish = resolve;
      speedscope.loadFileFromBase64(file.name, file.base64);
    });
    result.complaints = complaints;
  }
}

function startChromium(server) {
  const release = `${root}/tests/real/node_modules/speedscope/dist/release`;
  const bundle = fs.readdirSync(release).find(name => /^speedscope-.*\.js$/.test(name));
  write('page.html', `<!DOCTYPE html><meta charset="utf-8">
      <body><script src="${pathToFileURL(`${release}/${bundle}`)}"></script>`);
  write('driver.js', `(${drive})('${server}');`);
  return spawn('chromium', [
    '--headless', '--disable-gpu', '--disable-quic', '--no-first-run', '--disable-sync',
    '--disable-background-networking', '--disable-component-update', '--no-proxy-server',
    '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1', `--user-data-dir=${scratch}/chromium`,
    ...(process.getuid() === 0 ? ['--no-sandbox'] : []),
    `${pathToFileURL(`${scratch}/page.html`)}#localProfilePath=${encodeURIComponent(scratch)}/driver.js`,
  ], {stdio: ['ignore', 'ignore', 'pipe']});
}

// Lends `use` a function from a file's text to speedscope's export of it, which throws on any
// complaint. The deadline only turns a hang into a failure.
async function withSpeedscope(use) {
  const server = http.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const browser = startChromium(`http://127.0.0.1:${server.address().port}/`);
  let log = '', waiting;
  browser.stderr.on('data', text => log += text);
  const closed = once(browser, 'close');
  async function report() {
    const [request, response] = await Promise.race([
      once(server, 'request', {signal: AbortSignal.timeout(120_000)}),
      closed.then(() => assert.fail(`Chromium ended\n${log}`)),
    ]);
    waiting = response.setHeader('Access-Control-Allow-Origin', '*');
    return json(request);
  }
  try {
    await report();
    await use(async (text, name = 'trace.json') => {
      waiting.end(JSON.stringify({name, base64: Buffer.from(text).toString('base64')}));
      const {error, complaints, saved} = await report();
      assert.ifError(error);
      assert.deepEqual(complaints, []);
      return saved;
    });
  } finally {
    browser.kill();
    server.close();
    server.closeAllConnections();
    await closed;
  }
}

// The calls of a file in speedscope's format, each with the names from the root down.
function* walk(file) {
  for (const profile of file.profiles) {
    const open = [];
    for (const event of profile.events) {
      if (event.type === 'O') {
        open.push({name: file.shared.frames[event.frame].name, start: event.at, inCallees: 0});
        continue;
      }
      const path = open.map(call => call.name), {start, inCallees} = open.pop();
      const duration = event.at - start;
      if (open.length > 0)
        open.at(-1).inCallees += duration;
      yield {thread: profile.name, path, start, duration, self: duration - inCallees};
    }
  }
}

const callsOf = file => [...walk(file)].map(({thread, path, start, duration}) => describeCall(
    /(\d+)\)?$/.exec(thread)[1], path.length - 1, path.at(-1), start / 1000, duration / 1000)).sort();
const convert = options => sh(`trieconv convert ${options} --format speedscope`);
const logged = options => loggedCalls(JSON.parse(sh(`trieconv convert ${options}`)).traceEvents);
const fixture = log => `${root}/fixtures/clang22/${log} -m ${root}/fixtures/clang22/calc`;
const yaml = (frequency, records) => write('small.yaml',
    `header: {cycle-frequency: ${frequency}}\nrecords: [${records.map(r => `{${r}}`)}]\n`);

test('speedscope', t => withSpeedscope(async load => {
  // It accepts zero-length calls but does not show them, so those are checked in the file.
  async function expectCalls(options, calls = logged(options)) {
    const text = convert(options);
    assert.deepEqual(callsOf(JSON.parse(text)), calls);
    const seen = await load(text);
    assert.deepEqual(callsOf(seen), calls.filter(takesTime));
    return seen;
  }

  for (const log of ['serve.basic', 'serve.fdr', 'ring.fdr', 'blocked.fdr', 'fork.basic',
                     'throw.basic', 'exit.basic'])
    await t.test(`${log}: it sees every call, with its time and depth`, () => expectCalls(fixture(log)));

  await t.test('ties and zero-length calls are exact', async () => {
    const {log, calls} = randomTree(1, 0.3);
    assert.ok(!calls.every(takesTime));
    const seen = await expectCalls(log, calls);
    assert.deepEqual(seen.profiles.map(profile => profile.unit), ['nanoseconds', 'nanoseconds']);
  });

  await t.test('no function name upsets it', async () => {
    const names = [...HOSTILE_NAMES, 'Profile', 'CpuProfile'];
    const seen = await load(convert(traceNames('names', names)));
    assert.deepEqual([...walk(seen)].map(call => call.path.at(-1)), [...names, 'main']);
  });

  await t.test('instants are left out, even before the first call or alone on a thread', async () => {
    const seen = await expectCalls(yaml(1e9, [
      'thread: 4, tsc: 10, kind: custom-event, data: a',
      'thread: 5, tsc: 11, kind: custom-event, data: b',
      'thread: 5, tsc: 12, kind: function-enter, func-id: 1',
      'thread: 5, tsc: 13, kind: custom-event, data: c',
      'thread: 5, tsc: 15, kind: function-exit, func-id: 1',
      'thread: 5, tsc: 16, kind: custom-event, data: d',
    ]), ['5 0 #1 2 3']);
    assert.equal(seen.profiles.length, 2);
  });

  await t.test('a granularity may leave threads with no calls', async () => {
    await expectCalls(`${fixture('serve.fdr')} --granularity 10us`);
    await expectCalls(`${fixture('serve.fdr')} --granularity 1000s`, []);
  });

  await t.test('ticks have no unit', async () => {
    const seen = await expectCalls(yaml(0, [
      'thread: 5, tsc: 10, kind: function-enter, func-id: 1',
      'thread: 5, tsc: 15, kind: function-exit, func-id: 1',
    ]), ['5 0 #1 0 5']);
    assert.equal(seen.profiles[0].unit, 'none');
  });

  await t.test('an empty log loads', () => expectCalls(yaml(1e9, []), []));

  await t.test('folded stacks keep their paths and self times', async () => {
    for (const input of [fixture('serve.fdr'), traceNames('folded', HOSTILE_NAMES)]) {
      const text = sh(`trieconv convert ${input} --format folded`), seen = new Map();
      for (const {path, self} of walk(await load(text, 'stacks.folded')))
        seen.set(path.join(';'), (seen.get(path.join(';')) ?? 0) + self);
      const weighty = stacks => new Map([...stacks].filter(([, self]) => self > 0));
      assert.deepEqual(weighty(seen), weighty(parseFolded(text)));
    }
  });
}));
