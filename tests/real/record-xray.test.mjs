// `trieconv record` on programs built with -fxray-instrument.
import assert from 'node:assert/strict';
import test from 'node:test';
import {XRAY, lines, parseFolded, root, sh, trace, write} from './support.mjs';

function compile(name, source, flags = '') {
  write(`${name}.c`, `#define _GNU_SOURCE
      #include <dlfcn.h>\n#include <pthread.h>\n#include <signal.h>\n#include <stdio.h>
      #include <stdlib.h>\n#include <sys/wait.h>\n#include <unistd.h>\n${source}`);
  sh(`clang-22 ${XRAY} -g ${name}.c -o ${name} ${flags}`);
}

// Records, checks that no temporary file is left, and returns both streams and then the status.
function record(command) {
  const output = sh(`mkdir "my tmp"; status=0
      TMPDIR="$PWD/my tmp" trieconv record -o log.bin -- ${command} 2>&1 || status=$?
      rmdir "my tmp"; echo "status $status"`);
  assert.equal(sh('find . -name "xray-log.*"'), '');
  return output;
}

const counts = (log = 'log.bin') =>
  parseFolded(sh(`trieconv stack --merge-threads --aggregation-type count ${log}`));

for (const clang of [14, 22]) {
  test(`clang ${clang}: every call is counted and named, with the binary gone`, () => {
    sh(`clang++-${clang} ${XRAY} -O1 -g -pthread ${root}/fixtures/calc.cpp -o calc`);
    const expected = counts(`${trace('calc')} -m calc`);
    assert.match(record('./calc'), /status 0/);
    sh('rm calc');
    assert.deepEqual(counts(), expected);
  });
}

test('linked, opened and reopened libraries get their own names', () => {
  for (const name of 'abde')
    compile(`lib${name}.so`, `void ${name}(void) {}`, '-fxray-shared -fPIC -shared');
  compile('shared', `void a(void), b(void);
      void call(const char *path, const char *name) {
        void *library = dlopen(path, RTLD_NOW);
        ((void (*)(void))dlsym(library, name))();
        dlclose(library);
      }
      int main(void) {
        a(); b(); b();
        call("libc.so.6", "getpid"); call("./libd.so", "d"); call("./libe.so", "e");
        call("libd.so", "d");
      }`, `-rdynamic ./liba.so ./libb.so -Wl,-rpath,'$ORIGIN'`);
  assert.match(record('./shared'), /status 0/);
  assert.deepEqual(Object.fromEntries(counts()), {
    'main': 1, 'main;a': 1, 'main;b': 2, 'main;call': 4, 'main;call;e': 1, 'main;call;d': 2,
  });
});

test('threads and processes are named, and a forked child is recorded', () => {
  compile('family', `void *work(void *name) { pthread_setname_np(pthread_self(), name); return 0; }
      void in_child(void) {}
      int main(void) {
        pthread_t thread;
        pthread_create(&thread, 0, work, "worker");
        pthread_join(thread, 0);
        if (fork() == 0) { work("forked"); in_child(); } else wait(0);
      }`, '-pthread');
  assert.match(record('./family'), /status 0/);
  const {traceEvents} = JSON.parse(sh('trieconv convert --format chrome log.bin'));
  const names = kind => traceEvents.filter(e => e.name === kind).map(e => e.args.name).sort();
  assert.deepEqual(names('thread_name'), ['family', 'forked', 'worker']);
  assert.deepEqual(names('process_name'), ['family', 'forked']);
  assert.equal(counts().get('main;in_child'), 1);
});

test('a server that forks its workers ahead has each call counted once', () => {
  compile('prefork', `void work(void) {}
      int main(void) {
        pid_t workers[64];
        for (int i = 0; i < 64; i++) {
          for (int call = 0; call < 600; call++) work();
          if ((workers[i] = fork()) == 0) { raise(SIGSTOP); exit(0); }
          waitpid(workers[i], 0, WUNTRACED);
        }
        for (int call = 0; call < 600; call++) work();
        for (int i = 0; i < 64; i++) { kill(workers[i], SIGCONT); wait(0); }
      }`);
  assert.match(record('./prefork'), /status 0/);
  assert.deepEqual(Object.fromEntries(counts()), {'main': 1, 'main;work': 65 * 600});
});

test('an executed XRay program is left out, with a notice', () => {
  compile('inner', 'void other(void) {} int main(void) { other(); }');
  compile('outer', 'int run(void) { return system("./inner"); } int main(void) { return run(); }');
  assert.match(record('./outer'), /left out[^]*status 0/);
  assert.deepEqual([...counts().keys()], ['main', 'main;run']);
});

test("streams, the status and the user's other options pass through", () => {
  compile('echoes',
          'int main(void) { putchar(getchar()); puts(""); fputs("err\\n", stderr); return 7; }');
  const output = lines(record('./echoes <<< x'));
  for (const line of ['x', 'err', 'status 7'])
    assert.ok(output.includes(line), line);
  assert.match(sh(`XRAY_OPTIONS="verbosity=1 patch_premain=false" \
      trieconv record -o log.bin -- ./echoes 2>&1 || true`), /Log file in/);
  assert.equal(counts().get('main'), 1);
});

test('a crash gets a notice, and leaves a log that opens', () => {
  compile('killed', 'int main(void) { raise(SIGKILL); }');
  assert.match(record('./killed'), /last events[^]*status 137/);
  sh('trieconv info log.bin');
});

test('a wrong frequency of the counter is replaced', {skip: process.arch !== 'x64'}, () => {
  // The program's own `open` answers XRay's question about the CPU with 90 GHz.
  write('khz', '90000000\n');
  compile('ticks', `#include <string.h>
      int openat(int, const char *, int, ...);
      __attribute__((xray_never_instrument)) int open(const char *path, int flags, int mode) {
        return openat(-100, strstr(path, "tsc_freq_khz") ? "khz" : path, flags, mode);
      }
      int main(void) {}`);
  const hz = log =>
    Number(/cycle-frequency: *(\d+)/.exec(sh(`trieconv convert --format yaml ${log}`))[1]);
  assert.equal(hz(trace('ticks')), 90e9);
  assert.match(record('./ticks'), /status 0/);
  assert.ok(hz('log.bin') > 1e8 && hz('log.bin') < 1e10 && hz('log.bin') !== 1e9);
});
