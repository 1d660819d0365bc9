// The man page and the bash completion agree with --help.
import assert from 'node:assert/strict';
import test from 'node:test';
import {build, lines, sh, write} from './support.mjs';

const commands = lines(/Commands:\n(.*?)\n\n/s.exec(sh('trieconv --help'))[1]).map(line => line.trim().split(' ')[0]);
const optionsOf = command => sh(`trieconv ${command} --help`).match(/(?<=^  (-., |    ))--[\w-]+/gm).sort();

// What Tab offers at the end of `line`. Bash makes "=" a word of its own.
function complete(line) {
  const words = line.replaceAll('=', ' = ').split(' ').map(word => `'${word}'`);
  write('complete.bash', `. /usr/share/bash-completion/bash_completion; . ${build}/trieconv.bash
      compopt() { :; }
      COMP_LINE='${line}' COMP_POINT=${line.length} COMP_WORDS=(${words.join(' ')}) COMP_CWORD=${words.length - 1}
      cd files; _trieconv; printf '%s\\n' "\${COMPREPLY[@]}"`);
  return lines(sh('bash complete.bash')).sort();
}

sh('mkdir files; touch files/log.bin files/libx.so');

test('the man page is sound, and gives each command its options', () => {
  assert.equal(sh(`groff -man -ww -z ${build}/trieconv.1 2>&1`), '');
  const page = sh(`groff -man -Tascii -P-cbou ${build}/trieconv.1`);
  const shared = page.split('SHARED OPTIONS')[1];
  for (const command of commands) {
    const section = page.split(`   trieconv ${command} [OPTION...]`)[1].split('Examples:')[0];
    for (const option of optionsOf(command)) {
      assert.match(section, new RegExp(`${option}[\\s,.]`), command);
      assert.match(section + shared, new RegExp(`^ +(-., )?${option}( [^-].*)?$`, 'm'), command);
    }
  }
});

test('completion offers every command and option', () => {
  assert.deepEqual(complete('trieconv '), ['--help', '--version', ...commands].sort());
  for (const command of commands)
    assert.deepEqual(complete(`trieconv ${command} --`), optionsOf(command));
});

for (const [line, expected] of [
  ['trieconv account --format ', 'csv json text'],
  ['trieconv convert -f p', 'packed perfetto pprof'],
  ['trieconv convert --format=sp', 'speedscope'],
  ['trieconv stack -names ', 'full mangled short'],
  ['trieconv account -s f', 'func funcid'],
  ['trieconv graph -e m', 'max med min'],
  ['trieconv diff --by ', 'count self total'],
  ['trieconv convert --sort=f', 'false'],
  ['trieconv stack --thread ', ''],
  ['trieconv stack --merge-threads ', 'libx.so log.bin'],
  ['trieconv stack -m 2=li', 'libx.so'],
  ['trieconv stack --output=lo', 'log.bin'],
  ['trieconv record -o lo', 'log.bin'],
  ['trieconv record -o log.bin -- trieco', 'trieconv'],
  ['trieconv record --output=log.bin trieconv acc', 'account'],
  ['trieconv nothing --', ''],
])
  test(`completing "${line}"`, () => assert.equal([...new Set(complete(line))].join(' '), expected));
