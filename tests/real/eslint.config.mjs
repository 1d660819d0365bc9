import js from '@eslint/js';

export default [
  // These are older than the check.
  {ignores: ['support.mjs', 'random-tree.mjs',
    '{catapult,devtools,flamegraph,help,html,install,llvm-xray,names}.test.mjs',
    '{protobuf,speedscope,time-trace,unwinding}.test.mjs']},
  js.configs.recommended,
];
