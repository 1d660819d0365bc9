// The HTML flame graph in headless Chromium, against the numbers of other formats.
import assert from 'node:assert/strict';
import test from 'node:test';
import {HOSTILE_NAMES, addUp, parseFolded, root, sh, traceNames, write} from './support.mjs';

const CHROMIUM = `chromium --headless --disable-gpu --disable-quic --no-first-run \
    --disable-background-networking --disable-component-update --disable-sync \
    ${process.getuid?.() === 0 ? '--no-sandbox' : ''} --window-size=1280,900`;

// Runs in the page: what a user can do and see. A frame is at a depth and a fraction of the width.
function user() {
  const $ = id => document.getElementById(id);
  const point = (depth, across) => {
    const {left, top, width} = $('flame').getBoundingClientRect();
    const y = depth * 20 + 2 - $('scroller').scrollTop;
    return {x: across * width, y, clientX: left + across * width, clientY: top + y};
  };
  const mouse = (type, ...at) => $('flame').dispatchEvent(new MouseEvent(type, point(...at)));
  return {
    $,
    text: id => $(id).textContent,
    rows: id => [...$(id).rows].map(row => [...row.cells].map(cell => cell.textContent)),
    click: (...at) => mouse('click', ...at),
    hover(...at) {
      mouse('mousemove', ...at);
      return $('tip').hidden ? null : [...$('tip').children].map(line => line.textContent);
    },
    color(...at) {
      const {x, y} = point(...at);
      return $('flame').getContext('2d').getImageData(x, y, 1, 1).data.join();
    },
    set(id, value) {
      $(id).value = value;
      $(id).dispatchEvent(new Event(id === 'search' ? 'input' : 'change'));
    },
    sort: key => document.querySelector(`[data-key=${key}] button`).click(),
  };
}

// Opens the page for `options`, runs `drive(user(), argument)` in it and returns the result.
function visit(options, drive, argument = null) {
  const literal = JSON.stringify(argument).replaceAll('<', '\\u003c');
  write('page.html', `${sh(`trieconv stack --format html ${options}`)}
      <script>const errors = []; onerror = message => { errors.push(message); };</script>
      <script type="module">
        let result;
        try { result = (${drive})((${user})(), ${literal}); } catch (e) { errors.push(e.stack); }
        document.body.textContent = 'RESULT=' + encodeURIComponent(JSON.stringify({result, errors}));
      </script>`);
  const dom = sh(`${CHROMIUM} --user-data-dir="$(mktemp -d -p "$PWD")" --dump-dom "$PWD/page.html"`);
  const {result, errors} = JSON.parse(decodeURIComponent(/RESULT=(%[^<\s]*)/.exec(dom)[1]));
  assert.deepEqual(errors, []);
  return result;
}

function duration(ns) {
  const [size, unit] = [[1e9, 's'], [1e6, 'ms'], [1e3, 'µs']].find(([s]) => ns >= s * 0.9995) ?? [];
  return ns < 1000 ? `${ns} ns` : `${(ns / size).toPrecision(3)} ${unit}`;
}
const percent = (part, whole) => `${(100 * (part / whole)).toFixed(1)}%`;
const sum = values => [...values].reduce((a, b) => a + b, 0);
const account = options => JSON.parse(sh(`trieconv account -f json ${options}`)).functions;
const folded = options => parseFolded(sh(`trieconv stack --merge-threads ${options}`));
const cells = f => [f.name, duration(f.total_ns), duration(f.self_ns), f.count.toLocaleString('en')];
const unordered = rows => rows.map(row => row.slice(0, 4)).sort();

const serve = `${root}/fixtures/clang22/serve.fdr -m ${root}/fixtures/clang22/calc`;

test('the table agrees with account, for all threads and for each, and sorts', () => {
  const seen = visit(serve, ({$, rows, set, sort}) => {
    const all = rows('functions');
    const sorted = ['self', 'self', 'calls', 'name'].map(key => (sort(key), rows('functions')));
    const threads = [...$('thread').options].slice(1).map(
        ({text, value}) => (set('thread', value), [text, rows('functions')]));
    return {all, sorted, threads};
  });
  const functions = account(serve), perThread = account(`--per-thread ${serve}`);
  assert.deepEqual(unordered(seen.all), functions.map(cells).sort());
  const values = (rows, key) => rows.map(([name]) => functions.find(f => f.name === name)[key]);
  const falling = key => functions.map(f => f[key]).sort((a, b) => b - a);
  assert.deepEqual(values(seen.all, 'total_ns'), falling('total_ns'));
  assert.deepEqual(values(seen.sorted[0], 'self_ns'), falling('self_ns'));
  assert.deepEqual(values(seen.sorted[1], 'self_ns'), falling('self_ns').reverse());
  assert.deepEqual(values(seen.sorted[2], 'count'), falling('count'));
  assert.deepEqual(values(seen.sorted[3], 'name'), functions.map(f => f.name).sort());
  assert.ok(seen.threads.length > 1);
  assert.equal(seen.threads.length, new Set(perThread.map(f => f.tid)).size);
  for (const [label, rows] of seen.threads) {
    const own = perThread.filter(f => label === `Thread ${f.tid}`);
    assert.deepEqual(unordered(rows), own.map(cells).sort());
  }
});

test('hover, callers and the matched share agree with folded stacks', () => {
  const self = folded(serve), total = addUp(self), calls = folded(`--weight count ${serve}`);
  const all = sum(self.values());
  const seen = visit(serve, ({$, hover, rows, set, text}) => {
    const columns = [0.1, 0.3, 0.5, 0.7, 0.9].map(x => [1, 2, 3, 4, 5].map(y => hover(y, x)));
    const functions = rows('functions').map(([name], i) => {
      set('search', '');
      $('functions').rows[i].click();
      set('search', name);
      return {name, callers: rows('callers'), matched: text('matched')};
    });
    return {columns, functions};
  });
  for (const tips of seen.columns.map(column => column.filter(Boolean))) {
    assert.ok(tips.length > 0);
    tips.forEach((tip, depth) => {
      const path = tips.slice(0, depth + 1).map(([name]) => name).join(';');
      const time = ns => `${duration(ns)} (${percent(ns, all)})`;
      assert.deepEqual(tip.slice(1), [
        `Total ${time(total.get(path))}`, `Self ${time(self.get(path) ?? 0)}`,
        `Calls ${calls.get(path).toLocaleString('en')}`,
      ]);
    });
  }
  for (const {name, callers, matched} of seen.functions) {
    const holding = [...self].filter(([path]) => path.toLowerCase().includes(name.toLowerCase()));
    assert.equal(matched, `${percent(sum(holding.map(([, ns]) => ns)), all)} matched`);
    const expected = new Map();
    for (const [path, count] of calls) {
      const frames = path.split(';'), caller = frames.at(-2) ?? '(no caller)';
      if (frames.at(-1) !== name)
        continue;
      const [ns, before] = expected.get(caller) ?? [0, 0];
      const outermost =
          !frames.slice(0, -1).some((frame, i) => frame === name && frames[i - 1] === caller);
      expected.set(caller, [ns + (outermost ? total.get(path) ?? 0 : 0), before + count]);
    }
    assert.deepEqual(
        callers.map(row => row.slice(0, 3)).sort(),
        [...expected].map(([who, [ns, n]]) => [who, duration(ns), n.toLocaleString('en')]).sort());
  }
});

const small = write('small.folded', 'main;a;x 100\nmain;a;y 300\nmain;b 600\n');

test('a click zooms, and there are three ways back', () => {
  const seen = visit(small, ({$, click, hover, text}) => {
    const look = () => hover(3, 0.2)[0] + hover(2, 0.9)[0], seen = [look()];
    const steps = [
      () => click(2, 0.2), () => click(3, 0.9), () => $('back').click(), () => $('reset').click(),
      () => click(2, 0.2), () => click(1, 0.5),
    ];
    for (const step of steps)
      seen.push((step(), look()));
    return [seen, (click(2, 0.2), text('zoomed')), text('selected')];
  });
  assert.deepEqual(seen, [['yb', 'xa', 'ya', 'xa', 'yb', 'xa', 'yb'], '40.0% in a', 'of a']);
});

test('search highlights and filters; folded time has no counts', () => {
  const seen = visit(small, ({color, hover, rows, set, text}) => {
    set('search', '^[by]$');
    const colors = [color(2, 0.8), color(3, 0.3), color(2, 0.3)];
    const found = {colors, matched: text('matched'), rows: rows('functions')};
    set('search', '(');
    return {...found, invalid: text('matched'), calls: hover(1, 0.5)[3]};
  });
  assert.equal(seen.colors[0], seen.colors[1]);
  assert.notEqual(seen.colors[0], seen.colors[2]);
  assert.deepEqual([seen.matched, seen.invalid], ['90.0% matched', '0.0% matched']);
  assert.deepEqual(seen.rows, [
    ['b', '600 ns', '600 ns', '-', '60.0%'], ['y', '300 ns', '300 ns', '-', '30.0%'],
  ]);
  assert.equal(seen.calls, 'Calls -');
});

test('--weight count makes widths and shares of calls', () => {
  const functions = account(serve), all = sum(functions.map(f => f.count));
  const rows = visit(`--weight count ${serve}`, ({rows}) => rows('functions'));
  assert.deepEqual(rows.map(row => [row[0], row[4]]).sort(),
                   functions.map(f => [f.name, percent(f.count, all)]).sort());
});

test('names stay text', () => {
  const names = [...HOSTILE_NAMES, '<!--<script>', '<img/src/onerror=alert(1)>'];
  const seen = visit(traceNames('markup', names), ({rows}) => rows('functions').map(row => row[0]));
  assert.deepEqual(seen.sort(), ['main', ...names.map(n => n.replace('\n', '\\x0a'))].sort());
});

test('an empty log says so', () => {
  sh(`head -c 32 ${root}/fixtures/clang22/serve.basic > empty.log`);
  assert.deepEqual(visit('empty.log', ({$, rows}) => [$('empty').hidden, rows('functions')]),
                   [false, []]);
});

test('a clock of unknown frequency shows ticks', () => {
  sh(`cp ${root}/fixtures/clang22/serve.basic ticks.log
      dd if=/dev/zero of=ticks.log bs=8 seek=1 count=1 conv=notrunc`);
  assert.match(visit('ticks.log', ({hover}) => hover(0, 0.5)[1]), /^Total [\d,]+ ticks/);
});

test('100,000 nodes load, side by side or one inside another', () => {
  const paths = Array.from({length: 1e5}, (_, i) => `g${i % 100};f${i} 1\n`);
  const wide = visit(write('wide.folded', paths.join('')), ({rows, set, text}) => {
    const shown = rows('functions').length;
    set('search', 'f99999');
    return [text('summary'), shown, rows('functions').length];
  });
  assert.deepEqual(wide, ['100 µs · 100,100 stacks', 200, 1]);
  const deep = visit(write('deep.folded', `${'f;'.repeat(99999)}leaf 5\n`), ({$, hover}) => {
    $('scroller').scrollTop = 1e7;
    $('scroller').dispatchEvent(new Event('scroll'));
    return hover(1e5, 0.5)[0];
  });
  assert.equal(deep, 'leaf');
});
