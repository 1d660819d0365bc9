// The installed command and library, away from the checkout.
import assert from 'node:assert/strict';
import test from 'node:test';
import {build, root, scratch, sh, write} from './support.mjs';

const make = goal => sh(`make -s -C ${root} ${goal} BUILD=${build} PREFIX=/opt/tc DESTDIR=${scratch}/stage`);
const calc = `${root}/fixtures/clang22`;
const environment = `export PKG_CONFIG_PATH=stage/opt/tc/lib/pkgconfig PKG_CONFIG_SYSROOT_DIR=stage \
    LD_LIBRARY_PATH=stage/opt/tc/lib;`;

test('install, use and uninstall', () => {
  make('install');
  assert.match(sh(`stage/opt/tc/bin/trieconv stack ${calc}/exit.basic -m ${calc}/calc`), /main;calc::quit/);
  for (const linking of ['$(pkg-config --libs trieconv)',
                         '-Wl,-Bstatic $(pkg-config --static --libs trieconv) -Wl,-Bdynamic']) {
    assert.match(sh(`${environment} cc ${root}/docs/examples/spread.c $(pkg-config --cflags trieconv) ${linking}
                     ./a.out ${calc}/exit.basic ${calc}/calc`), /^main: \d+ to \d+ ns/);
  }
  write('user.cpp', '#include <trieconv/trieconv.h>\nint main() { return !tc_backend_find("folded"); }');
  sh(`${environment} c++ -Wall -Werror user.cpp $(pkg-config --cflags --libs trieconv); ./a.out`);
  make('uninstall');
  assert.equal(sh('find stage ! -type d'), '');
});
