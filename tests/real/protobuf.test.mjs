// pprof output in pprof. Perfetto's importer cannot be installed, so its format is decoded by protoc
// and then imported here by the importer's rules.
import assert from 'node:assert/strict';
import test from 'node:test';
import {randomTree} from './random-tree.mjs';
import {HOSTILE_NAMES, describeCall, lines, loggedCalls, root, sh, traceNames, write} from './support.mjs';

const calc = log => `${root}/fixtures/clang22/${log} -m ${root}/fixtures/clang22/calc`;

write('trace.proto', `syntax = "proto2";
  message Trace { repeated Packet packet = 1; }
  message Packet {
    optional Clocks clocks = 6; optional uint64 time = 8; optional uint32 sequence = 10;
    optional Event event = 11; optional Interned interned = 12; optional uint32 flags = 13;
    optional uint32 clock = 58; optional Defaults defaults = 59; optional Track track = 60; }
  message Clocks { repeated Clock clock = 1; }
  message Clock { optional uint32 id = 1; optional uint64 time = 2; optional bool incremental = 3; }
  message Defaults { optional Event event = 11; optional uint32 clock = 58; }
  message Interned { repeated Name name = 2; }
  message Name { optional uint64 id = 1; optional string text = 2; }
  message Event {
    repeated Note note = 4; optional uint32 type = 9; optional uint64 name_id = 10;
    optional uint64 track = 11; repeated string category = 22; optional string name = 23; }
  message Note {
    optional uint64 number = 3; optional double real = 5; optional string text = 6; optional string name = 10; }
  message Track {
    optional uint64 uuid = 1; optional string name = 2; optional Process process = 3; optional Thread thread = 4;
    optional uint64 parent = 5; optional uint32 ordering = 11; optional int32 rank = 12; }
  message Process { optional int32 pid = 1; optional string name = 6; }
  message Thread { optional int32 pid = 1; optional int64 tid = 2; optional string name = 5; }`);

// protoc's text as objects. Every field is a list; one that the schema lacks fails the test.
function decode(options) {
  const open = [{}];
  const unquote = text => Buffer.from(text.slice(1, -1).replace(/\\([0-7]{3}|.)/g, (_, code) =>
    code.length === 3 ? String.fromCharCode(parseInt(code, 8)) : {n: '\n', t: '\t'}[code] ?? code), 'latin1').toString();
  for (const line of lines(sh(`trieconv convert -f perfetto ${options} | protoc --decode=Trace trace.proto`))) {
    if (line.trim() === '}') {
      open.pop();
      continue;
    }
    const [, key, text] = /^ *([a-z_]+)(?: \{|: (.*))$/.exec(line);
    const value = text === undefined ? {} : text[0] === '"' ? unquote(text) : JSON.parse(text);
    (open.at(-1)[key] ??= []).push(value);
    if (text === undefined)
      open.push(value);
  }
  return open[0].packet;
}

function importTrace(packets) {
  const tracks = new Map(), sequences = new Map(), events = [];
  let bootTime = 0;
  for (const packet of packets) {
    const [id] = packet.sequence, [flags] = packet.flags ?? [0];
    assert.notEqual(id, 0);
    if (flags & 1)
      sequences.set(id, {names: new Map(), clocks: new Map(), defaults: packet.defaults?.[0]});
    const state = flags ? sequences.get(id) : undefined;
    assert.ok(state || !(flags & 2 || packet.interned), 'state that was never cleared');
    for (const name of packet.interned?.[0].name ?? [])
      state.names.set(name.id[0], name.text[0]);
    if (packet.clocks) {
      const boot = packet.clocks[0].clock.find(clock => clock.id[0] === 6).time[0];
      assert.ok(boot >= bootTime);
      bootTime = boot;
      for (const clock of packet.clocks[0].clock.filter(clock => clock.incremental))
        state.clocks.set(clock.id[0], boot);
    }
    if (packet.track)
      tracks.set(packet.track[0].uuid[0], packet.track[0]);
    if (!packet.event)
      continue;
    const [event] = packet.event, clock = state?.defaults.clock[0];
    if (clock)
      state.clocks.set(clock, state.clocks.get(clock) + packet.time[0]);
    events.push({event, ns: clock ? state.clocks.get(clock) : packet.time[0],
                 name: event.name?.[0] ?? state?.names.get(event.name_id?.[0]),
                 track: tracks.get((event.track ?? state.defaults.event[0].track)[0])});
  }
  const calls = [];
  for (const step of events.sort((a, b) => a.ns - b.ns)) {
    const stack = step.track.stack ??= [];
    if (step.event.type[0] === 1)
      stack.push(step);
    if (step.event.type[0] === 2) {
      const begin = stack.pop(), lane = step.track.thread?.[0].tid[0] ?? `rank${step.track.rank}`;
      calls.push(describeCall(lane, stack.length, begin.name, begin.ns / 1000, (step.ns - begin.ns) / 1000));
    }
  }
  return {calls: calls.sort(), events, tracks};
}

const logged = options => loggedCalls(JSON.parse(sh(`trieconv convert ${options}`)).traceEvents);

const tied = randomTree(7, 0.4);

for (const options of [calc('serve.fdr'), calc('ring.fdr'), calc('fork.basic'), 
                       `${tied.log} --granularity 200ns --thread 6`, `${tied.log} --resolution us`]) {
  test(`Perfetto's rules give every call exactly: ${options.replaceAll(root, '')}`, () => {
    assert.deepEqual(importTrace(decode(options)).calls, logged(options));
  });
}

test('ties and zero-length calls are exact, in at most 15 bytes an event', () => {
  assert.deepEqual(importTrace(decode(tied.log)).calls, tied.calls);
  assert.ok(Number(sh(`trieconv convert -f perfetto ${tied.log} | wc -c`)) <= 15 * 2 * tied.calls.length);
});

test('Perfetto gets arguments, instants, names, and totals in order', () => {
  const {calls, events, tracks} = importTrace(decode(`${calc('serve.fdr')} --totals --top 2`));
  const notes = events.flatMap(step => step.event.note ?? []).map(note => `${note.name} ${note.number ?? note.text}`);
  assert.ok(notes.includes('arg0 108') && notes.includes('data served') && notes.includes('count 1'));
  assert.ok([...tracks.values()].some(track => track.process?.[0].name[0] === 'calc'));
  const totals = calls.filter(call => call.startsWith('rank')).map(call => Number(call.split(' ').pop()));
  assert.ok(totals.length === 2 && totals[0] >= totals[1]);
  assert.equal([...tracks.values()].find(track => track.ordering).ordering[0], 3);
});

test('Perfetto marks partial calls', () => {
  const {events} = importTrace(decode(calc('exit.basic')));
  assert.deepEqual(events.filter(step => step.event.category?.[0] === 'partial').map(step => step.name),
                   ['main', 'calc::quit()']);
});

const pprof = (options, view) => sh(`trieconv convert -f pprof ${options} -o out.pb.gz
                                     go tool pprof ${view} out.pb.gz 2>&1`);

test('pprof adds up to the same totals and counts', () => {
  const account = JSON.parse(sh(`trieconv account -f json ${calc('serve.fdr')}`)).functions;
  const top = view => [...pprof(calc('serve.fdr'), `-top -nodefraction=0 ${view}`)
      .matchAll(/^ *(\d+)\S* +\S+% +\S+% +(\d+)\S* +\S+% +(.*)$/gm)];
  assert.deepEqual(top('-unit=ns').map(row => `${row[3]} ${row[1]} ${row[2]}`).sort(),
                   account.map(f => `${f.name} ${f.self_ns} ${f.total_ns}`).sort());
  assert.deepEqual(top('-sample_index=calls').map(row => `${row[3]} ${row[1]}`).sort(),
                   account.map(f => `${f.name} ${f.count}`).sort());
});

test('pprof opens on the chosen weight', () => {
  assert.match(pprof(calc('serve.fdr'), '-top'), /^Type: time$/m);
  assert.match(pprof(`${calc('serve.fdr')} --weight count`, '-top'), /^Type: calls$/m);
});

test('pprof shows threads, lines and any name', () => {
  assert.match(pprof(calc('serve.fdr'), '-tags'), /thread: Total[^]*\): \d+\n.*\): \d+\n/);
  assert.match(pprof(calc('exit.basic'), '-top -lines'), /calc::quit\(\) \S*calc.cpp:\d+/);
  assert.ok(pprof(traceNames('names', HOSTILE_NAMES), '-top -nodefraction=0').includes(' q"uote\\\n'));
});
