// A seeded random log whose calls are known without asking trieconv.
import {describeCall, write} from './support.mjs';

// Writes a YAML trace of two threads. `ties` is the share of records with the time of the one
// before, which makes touching and zero-length calls. Returns the log and its calls, as loggedCalls
// describes them.
export function randomTree(seed, ties, callsPerThread = 5000) {
  const log = `random-${seed}.yaml`, records = [], calls = [];
  const random = () => (seed = seed * 48271 % 0x7fffffff) / 0x7fffffff;
  const upTo = most => 1 + Math.floor(random() * most);
  for (const tid of [5, 6]) {
    const open = [];
    let ns = tid === 5 ? 0 : 777;
    const record = (id, kind) =>
        records.push(`- {func-id: ${id}, thread: ${tid}, tsc: ${ns + 10}, kind: function-${kind}}`);
    for (let left = callsPerThread; left > 0 || open.length > 0;) {
      if (left > 0 && (open.length === 0 || random() < 0.48)) {
        open.push({id: upTo(4), start: ns});
        record(open.at(-1).id, 'enter');
        left--;
      } else {
        const {id, start} = open.pop();
        record(id, 'exit');
        calls.push(describeCall(tid, open.length, `#${id}`, start / 1000, (ns - start) / 1000));
      }
      ns += random() < ties ? 0 : upTo(random() < 0.5 ? 3 : 3000);
    }
  }
  write(log, `header: {cycle-frequency: 1000000000}\nrecords:\n${records.join('\n')}\n`);
  return {log, calls: calls.sort()};
}

export const takesTime = call => !call.endsWith(' 0');
