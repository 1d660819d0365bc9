// Chrome JSON that real compilers, a linker and other tracers wrote.
import assert from 'node:assert/strict';
import test from 'node:test';
import {addUp, parseFolded, root, sh, write} from './support.mjs';

write('unit.cpp', `#include <map>\n#include <string>
  int main() { std::map<std::string, int> m; m["a"]++; return m.size(); }`);
sh('mkdir build');
const totals = (command, input) => new Map(JSON.parse(sh(command, input)).traceEvents
    .filter(e => e.ph === 'X' && e.name.startsWith('Total ')).map(e => [e.name, e.args.count]));

for (const clang of [14, 22]) {
  const file = `build/unit${clang}.json`;
  sh(`clang++-${clang} -O1 -c unit.cpp -o build/unit${clang}.o -ftime-trace -ftime-trace-granularity=0`);
  const events = JSON.parse(sh(`cat ${file}`)).traceEvents;

  test(`clang ${clang}: no time is lost or counted twice`, () => {
    const stacks = addUp(parseFolded(sh(`trieconv stack --merge-threads --strict --detail ${file}`)));
    const [, ns] = [...stacks].find(([stack]) => /^ExecuteCompiler[^;]*$/.test(stack));
    assert.equal(ns, events.find(e => e.name === 'ExecuteCompiler').dur * 1000);
    const calls = JSON.parse(sh(`trieconv account -f json ${file}`)).functions.reduce((sum, f) => sum + f.count, 0);
    assert.equal(calls, events.filter(e => 'Xb'.includes(e.ph) && !e.name.startsWith('Total ')).length);
  });

  test(`clang ${clang}: a recount matches its own totals`, () => {
    const own = totals(`cat ${file}`);
    assert.deepEqual(totals(`trieconv convert -f totals ${file}`), own);
    const recount = totals('trieconv convert -f totals',
                           JSON.stringify(events.filter(e => !e.name.startsWith('Total '))));
    // Clang 22 counts these two as nested whenever a header's Source is open across them.
    for (const name of clang === 22 ? ['ParseDeclarationOrFunctionDefinition', 'ParseFunctionDefinition'] : [])
      assert.ok(recount.get(`Total ${name}`) >= own.get(`Total ${name}`) && recount.delete(`Total ${name}`) && own.delete(`Total ${name}`));
    assert.deepEqual(recount, own);
  });
}

test('a build is one timeline, each step in its place', () => {
  sh('clang++-22 -fuse-ld=lld-22 -Wl,--time-trace build/unit22.o -o build/unit; echo [] >build/compile_commands.json');
  const roots = JSON.parse(sh('trieconv convert build --events complete --max-depth 1')).traceEvents
      .filter(e => e.name.startsWith('Execute')).sort((a, b) => a.ts - b.ts);
  assert.deepEqual(roots.map(e => e.name), ['ExecuteCompiler', 'ExecuteCompiler', 'ExecuteLinker']);
  assert.ok(roots.every((e, i) => i === 0 || e.ts >= roots[i - 1].ts + roots[i - 1].dur));
  assert.match(sh('trieconv account --detail --focus InstantiateClass --top 20 build'), /InstantiateClass: std::basic_string</);
  assert.match(sh('trieconv account --detail --focus OptFunction build'), /OptFunction: std::/);
});

test("llvm-xray's JSON gives the log's calls", () => {
  const input = `${root}/fixtures/clang22/serve.basic -m ${root}/fixtures/clang22/calc`;
  assert.equal(sh(`llvm-xray-22 convert -y -f trace_event ${input} | trieconv stack --weight count`),
               sh(`trieconv stack --weight count --tail-calls flat ${input}`));
});

test("uftrace's JSON gives the program's calls", () => {
  write('calls.c', 'void leaf(void) {} int main(void) { leaf(); leaf(); return 0; }');
  assert.equal(sh(`cc -pg calls.c -o calls; uftrace record --no-libcall --no-event ./calls
                   uftrace dump --chrome | trieconv stack --merge-threads --weight count`), 'main 1\nmain;leaf 2\n');
});
