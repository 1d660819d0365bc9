// The installed command and library, away from the checkout.
import assert from 'node:assert/strict';
import test from 'node:test';
import {build, root, scratch, sh, write} from './support.mjs';

const calc = `${root}/fixtures/clang22`;
const LINKINGS = ['$(pkg-config --libs trieconv)', '-static $(pkg-config --static --libs trieconv)'];

// Has the library demangle, then throws, and prints a name in the spelling of libstdc++.
const CXX_USER = `#include <cstdio>
  #include <cxxabi.h>
  #include <stdexcept>
  #include <trieconv/trieconv.h>
  int main(int, char **argv) {
    tc_map_file map{};
    map.path = argv[2];
    tc_trace_options options{};
    options.logs = argv + 1, options.log_count = 1, options.maps = &map, options.map_count = 1;
    tc_profile *profile;
    tc_error err;
    if (tc_profile_open(&options, tc_backend_find("folded"), nullptr, &profile, &err) != TC_OK)
      return 1;
    try {
      throw std::runtime_error("Z4mainEUlvE_");
    } catch (const std::exception &caught) {
      puts(abi::__cxa_demangle(caught.what(), nullptr, nullptr, nullptr));
    }
  }`;

// The files are under `sysroot`, and believe that they are in `prefix` and `libdir`.
function checkInstallation(sysroot, prefix, libdir) {
  const trieconv = `${sysroot}${prefix}/bin/trieconv`;
  assert.match(sh(`${trieconv} stack ${calc}/exit.basic -m ${calc}/calc`), /main;calc::quit/);

  write('prog.c', 'void leaf(void) {}\nint main(void) { leaf(); }');
  assert.equal(sh(`cc -finstrument-functions prog.c -o prog; ${trieconv} record -o log.bin -- ./prog
                   ${trieconv} stack --merge-threads --weight count log.bin`), 'main 1\nmain;leaf 1\n');

  const environment = `export PKG_CONFIG_PATH=${sysroot}${libdir}/pkgconfig \
      PKG_CONFIG_SYSROOT_DIR=${sysroot} LD_LIBRARY_PATH=${sysroot}${libdir};`;
  const example = `${sysroot}${prefix}/share/doc/trieconv/docs/examples/spread.c`;
  for (const linking of LINKINGS) {
    assert.match(sh(`${environment} cc ${example} $(pkg-config --cflags trieconv) ${linking}
                     ./a.out ${calc}/exit.basic ${calc}/calc`), /^main: \d+ to \d+ ns/);
  }
  write('user.cpp', CXX_USER);
  for (const linking of LINKINGS) {
    assert.equal(sh(`${environment} c++ -Wall -Werror user.cpp $(pkg-config --cflags trieconv) ${linking}
                     ./a.out ${calc}/exit.basic ${calc}/calc`), 'main::{lambda()#1}\n');
  }
  assert.equal(sh(`cd ${sysroot}${libdir}; (nm -gj --defined-only libtrieconv.a; nm -Dj --defined-only libtrieconv.so) |
                   sed '/^tc_/d'`), '');

  assert.match(sh(`zcat -f ${sysroot}${prefix}/share/man/man1/trieconv.1*`), /^\.TH TRIECONV 1/);
  sh(`cmp ${sysroot}${prefix}/share/bash-completion/completions/trieconv ${build}/trieconv.bash`);
}

test('install, use and uninstall', () => {
  const make = goal => sh(`make -s -C ${root} ${goal} BUILD=${build} PREFIX=/opt/tc DESTDIR=${scratch}/stage`);
  make('install');
  checkInstallation('stage', '/opt/tc', '/opt/tc/lib');
  make('uninstall');
  assert.equal(sh('find stage ! -type d -o -name "*trieconv*"'), '');
});

test('the tarball, built with clang, gives a package and the same tarball', () => {
  const version = sh('trieconv --version').split(/\s/)[1];
  const name = `trieconv-${version}`;
  sh(`make -s -C ${root} dist BUILD=${scratch}; tar xf ${name}.tar.gz
      make -s -C ${name} -j$(nproc) dist deb BUILD=build CC=clang-22 CFLAGS=-O0
      cmp ${name}.tar.gz ${name}/build/${name}.tar.gz`);

  const deb = `${name}/build/trieconv_${version}_*.deb`;
  assert.match(sh(`dpkg-deb --field ${deb} Depends`), /^libc6 .*libdw1 .*libzstd-dev/);
  assert.match(sh(`dpkg-deb --extract ${deb} deb; cat deb/usr/share/doc/trieconv/copyright`), /libiberty/);
  checkInstallation('deb', '/usr', `/usr/lib/${sh('dpkg-architecture -q DEB_HOST_MULTIARCH').trim()}`);
});
