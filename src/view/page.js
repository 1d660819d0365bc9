// Names are untrusted: they reach the page only as text nodes, attributes and canvas text.
// Nothing recurses, since the log chooses the depth.
const $ = id => document.getElementById(id);
const {inTicks, hasCounts, byCount, names, threads} = JSON.parse($('data').textContent);

const ROW = 20;             // pixels per level of the graph
const NARROWEST = 0.5;      // narrower frames are left out, with their callees
const PAGE = 200;           // rows that a table shows at first
const LONGEST_LABEL = 600;  // characters of a name in the tip
const NONE = -1;            // the root's function and parent

let tree, totals;       // of the chosen threads
let zooms = [0];        // the nodes zoomed to, the current one last
let selected = NONE;    // the function whose callers are shown
let matches = null;     // for each function, whether the search finds it
let matchesBefore;      // for each node, how many earlier ones match
let frames = [];        // what the canvas shows
let order = {key: byCount && hasCounts ? 'calls' : 'total', descending: true};
let rowLimit = PAGE;

// The model.

// Merges threads into columns of numbers in which a node comes after its parent. Node 0 is the root.
function merge(chosen) {
  const parent = [NONE], fn = [NONE], calls = [0], total = [0], known = new Map();
  for (const {nodes} of chosen) {
    const path = [0];
    for (let at = 0; at < nodes.length; at += 4) {
      const depth = nodes[at], key = path[depth - 1] * names.length + nodes[at + 1];
      let node = known.get(key);
      if (node === undefined) {
        node = parent.push(path[depth - 1]) - 1;
        fn[node] = nodes[at + 1];
        calls[node] = total[node] = 0;
        if (chosen.length > 1)
          known.set(key, node);
      }
      path[depth] = node;
      calls[node] += nodes[at + 2];
      total[node] += nodes[at + 3];
      total[0] += depth === 1 ? nodes[at + 3] : 0;
    }
  }
  return {parent, fn, calls, total};
}

// Renumbers in preorder, callees by name, so that a node's subtree is all from it up to its `end`.
function arrange({parent, fn, calls, total}) {
  const count = parent.length, integers = () => new Int32Array(count);
  const size = integers().fill(1), used = integers(), place = integers();
  for (let i = count - 1; i > 0; i--)
    size[parent[i]] += size[i];
  for (const i of [...fn.keys()].slice(1).sort((a, b) => fn[a] - fn[b])) {
    place[i] = 1 + used[parent[i]];
    used[parent[i]] += size[i];
  }
  const t = {count, parent: integers(), fn: integers(), depth: integers(), end: integers()};
  for (const column of ['calls', 'total', 'self', 'weight', 'left'])
    t[column] = new Float64Array(count);
  for (let i = 0; i < count; i++) {
    const above = i > 0 ? place[parent[i]] : NONE, node = i > 0 ? place[i] += above : 0;
    t.parent[node] = above;
    t.fn[node] = fn[i];
    t.end[node] = node + size[i];
    t.calls[node] = calls[i];
    t.total[node] = t.self[node] = total[i];
    if (i > 0) {
      t.depth[node] = t.depth[above] + 1;
      t.self[above] = Math.max(0, t.self[above] - total[i]);
    }
  }
  return t;
}

const weighsCalls = () => $('weight').value === 'count';

// A node's weight includes its callees', as in folded stacks; `left` is the weight to its left.
function layOut() {
  const {count, parent, weight, left} = tree, used = new Float64Array(count);
  weight.set(weighsCalls() ? tree.calls : tree.self);
  for (let i = count - 1; i > 0; i--)
    weight[parent[i]] += weight[i];
  for (let i = 1; i < count; i++) {
    left[i] = left[parent[i]] + used[parent[i]];
    used[parent[i]] += weight[i];
  }
}

// Sums the nodes of function `only`, or of all, into a row for each `keyOf(node)`. A node inside
// another of its row adds nothing to the total, so that recursion counts once in each row.
function tally(keyOf, only = NONE) {
  const rows = new Map();
  for (let i = 1; i < tree.count; i++) {
    if (only !== NONE && tree.fn[i] !== only)
      continue;
    const fn = keyOf(i);
    if (!rows.has(fn))
      rows.set(fn, {fn, total: 0, self: 0, calls: 0, insideUntil: 0});
    const row = rows.get(fn);
    row.calls += tree.calls[i];
    row.self += tree.self[i];
    if (i >= row.insideUntil) {
      row.total += tree.total[i];
      row.insideUntil = tree.end[i];
    }
  }
  const result = [...rows.values()], measure = weighsCalls() ? 'calls' : 'total';
  const whole = only === NONE ? tree.weight[0] : totals.find(row => row.fn === only)?.[measure];
  for (const row of result)
    row.share = ratio(row[measure], whole);
  return result;
}

// Text.

const ratio = (part, whole) => whole > 0 ? part / whole : 0;
const percent = share => `${(100 * share).toFixed(1)}%`;
const number = new Intl.NumberFormat('en-US').format;
const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? '' : 's'}`;
const callsText = calls => hasCounts ? number(calls) : '-';
const nameOf = fn => fn === NONE ? 'all' : names[fn];

// As the command's tables write it.
function duration(ns) {
  if (inTicks || ns < 1000)
    return `${number(ns)} ${inTicks ? 'ticks' : 'ns'}`;
  let value = ns / 1000, unit = 0;
  for (; value >= 999.5 && unit < 2; unit++)
    value /= 1000;
  return `${value.toFixed((value < 99.95) + (value < 9.995))} ${['µs', 'ms', 's'][unit]}`;
}

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

// The graph. The canvas is only as large as its window, and is redrawn on scrolling.

const canvas = $('flame'), scroller = $('scroller');

// From red to yellow, and the same for a name in every page.
function hue(name) {
  let hash = 0;
  for (let i = 0; i < name.length; i++)
    hash = Math.imul(hash ^ name.charCodeAt(i), 0x9e3779b1);
  return 8 + (hash >>> 16) % 40;
}
const hues = names.map(hue);

// Lists the frames in view, and makes room to scroll to the deepest that is wide enough to draw.
function placeFrames(width, height) {
  const {depth, weight, left, end, parent} = tree, zoom = zooms.at(-1), top = scroller.scrollTop;
  const scale = ratio(width, weight[zoom]);
  let deepest = 0;
  const place = (node, x, w) => {
    const y = depth[node] * ROW - top;
    deepest = Math.max(deepest, depth[node]);
    if (y > -ROW && y < height)
      frames.push({node, x, y, w});
  };
  frames = [];
  for (let i = parent[zoom]; i !== NONE; i = parent[i])
    place(i, 0, width);
  // Of the subtrees too narrow to draw, those with a match leave a mark, at most one to a pixel.
  for (let i = zoom, marked = -1; i < end[zoom] && scale > 0;) {
    const x = (left[i] - left[zoom]) * scale, w = weight[i] * scale;
    if (w >= NARROWEST) {
      place(i++, x, w);
      continue;
    }
    if (w > 0 && x >= marked + 1 && holdsMatch(i))
      place(i, marked = x, w);
    i = end[i];
  }
  $('extent').style.height = `${(deepest + 1) * ROW}px`;
}

const holdsMatch = node => matches !== null && matchesBefore[tree.end[node]] > matchesBefore[node];

function draw() {
  const width = scroller.clientWidth, height = scroller.clientHeight;
  placeFrames(width, height);
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  Object.assign(canvas.style, {width: `${width}px`, height: `${height}px`});
  const pen = canvas.getContext('2d'), style = getComputedStyle(document.body);
  const [tone, ink, muted, faint, match] = ['frame', 'frame-text', 'muted', 'faint', 'match']
      .map(name => style.getPropertyValue(`--${name}`));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `12px ${style.fontFamily}`;
  for (const {node, x, y, w} of frames) {
    const fn = tree.fn[node], found = w < NARROWEST || matches?.[fn];
    const quiet = !found && (matches !== null || fn === NONE || node < zooms.at(-1));
    pen.fillStyle = found ? match : quiet ? muted : `hsl(${hues[fn]} ${tone})`;
    if (w > 4) {
      pen.beginPath();
      pen.roundRect(x, y, w - 1, ROW - 1, 2);
      pen.fill();
    } else {
      pen.fillRect(x, y, found ? Math.max(w, 1) : w * 0.8, ROW - 1);
    }
    if (w > 32) {
      pen.fillStyle = quiet ? faint : ink;
      pen.fillText(fitted(pen, nameOf(fn), w - 10), x + 5, y + 14);
    }
  }
}

function fitted(pen, name, room) {
  let text = name.slice(0, room / 2);
  for (let length = text.length; length > 0;) {
    const {width} = pen.measureText(text);
    if (width <= room)
      break;
    length = Math.max(0, Math.floor(length * room / width) - 1);
    text = `${name.slice(0, length)}…`;
  }
  return text;
}

function nodeAt({clientX, clientY}) {
  const box = canvas.getBoundingClientRect(), x = clientX - box.left, y = clientY - box.top;
  return frames.find(f => x >= f.x && x < f.x + f.w && y >= f.y && y < f.y + ROW)?.node;
}

function hover(event) {
  const node = nodeAt(event), tip = $('tip');
  tip.hidden = node === undefined;
  canvas.style.cursor = tip.hidden ? '' : 'pointer';
  if (tip.hidden)
    return;
  const name = nameOf(tree.fn[node]);
  const line = (label, text) => element('div', element('span', label), ' ', text);
  const time = ns => `${duration(ns)} (${percent(ratio(ns, tree.total[0]))})`;
  tip.replaceChildren(
      element('b', name.length > LONGEST_LABEL ? `${name.slice(0, LONGEST_LABEL)}…` : name),
      line('Total', time(tree.total[node])), line('Self', time(tree.self[node])),
      line('Calls', node > 0 ? callsText(tree.calls[node]) : '-'));
  tip.style.left = '0';  // measure it where no edge squeezes it
  const x = Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20);
  const y = event.clientY + 18, fits = y + tip.offsetHeight < innerHeight;
  tip.style.left = `${Math.max(0, x)}px`;
  tip.style.top = `${fits ? y : Math.max(0, y - 28 - tip.offsetHeight)}px`;
}

function setZooms(nodes) {
  zooms = nodes;
  const zoom = zooms.at(-1), share = percent(ratio(tree.weight[zoom], tree.weight[0]));
  $('zoomed').textContent =
      zoom === 0 ? 'Click a frame to zoom' : `${share} in ${nameOf(tree.fn[zoom])}`;
  $('back').disabled = zooms.length === 1;
  $('reset').disabled = zoom === 0;
  $('tip').hidden = true;
  draw();
  const y = tree.depth[zoom] * ROW - scroller.scrollTop;
  if (y < 0 || y > scroller.clientHeight / 2) {
    scroller.scrollTop += y - 3 * ROW;
    draw();
  }
}

// The tables.

// `cells` are those between the name and the share.
function tableRow({fn, share}, cells) {
  const name = fn === NONE ? '(no caller)' : names[fn];
  const row = element('tr', ...[name, ...cells, percent(share)].map(text => element('td', text)));
  row.firstChild.title = name;
  row.style.setProperty('--share', percent(share));
  if (fn !== NONE) {
    row.tabIndex = 0;
    row.dataset.fn = fn;
    row.onclick = () => select(fn);
    row.onkeydown = event => event.key === 'Enter' && select(fn);
  }
  return row;
}

function showFunctions() {
  const key = order.key === 'name' ? 'fn' : order.key, sign = order.descending ? -1 : 1;
  const rows = totals.filter(row => matches === null || matches[row.fn])
                   .sort((a, b) => sign * (a[key] - b[key]) || a.fn - b.fn);
  $('functions').replaceChildren();
  for (const row of rows.slice(0, rowLimit)) {
    $('functions').append(
        tableRow(row, [duration(row.total), duration(row.self), callsText(row.calls)]));
  }
  $('more').hidden = rows.length <= rowLimit;
  $('listed').textContent =
      `${number(Math.min(rows.length, rowLimit))} of ${number(totals.length)}`;
  for (const column of $('columns').children) {
    const direction = order.descending ? 'descending' : 'ascending';
    column.ariaSort = column.dataset.key === order.key ? direction : null;
  }
  markSelected();
}

function markSelected() {
  for (const row of $('functions').children)
    row.ariaCurrent = Number(row.dataset.fn) === selected ? 'true' : null;
}

function select(fn) {
  selected = fn;
  const rows = fn === NONE ? [] : tally(node => tree.fn[tree.parent[node]], fn);
  rows.sort((a, b) => b.share - a.share || b.calls - a.calls);
  const cut = rows.length > PAGE ? `(top ${PAGE} of ${number(rows.length)}) ` : '';
  $('selected').textContent = fn === NONE ? 'Click a frame or a function' : `${cut}of ${names[fn]}`;
  $('callers').replaceChildren(
      ...rows.slice(0, PAGE).map(row => tableRow(row, [duration(row.total), callsText(row.calls)])));
  markSelected();
}

// The controls.

// Text is tried as it stands first, because C++ names are full of what patterns treat specially.
function findFunctions(text) {
  const lower = text.toLowerCase(), found = names.map(name => name.toLowerCase().includes(lower));
  if (found.includes(true))
    return found;
  try {
    const pattern = new RegExp(text, 'i');
    return names.map(name => pattern.test(name));
  } catch {
    return found;
  }
}

// The share is of all the chosen threads, and a match inside another adds nothing.
function search() {
  const text = $('search').value;
  matches = text === '' ? null : findFunctions(text);
  matchesBefore = new Int32Array(tree.count + 1);
  let weight = 0;
  for (let i = 1, insideUntil = 0; matches !== null && i < tree.count; i++) {
    matchesBefore[i + 1] = matchesBefore[i] + matches[tree.fn[i]];
    if (matches[tree.fn[i]] && i >= insideUntil) {
      weight += tree.weight[i];
      insideUntil = tree.end[i];
    }
  }
  $('matched').value = matches === null ? '' : `${percent(ratio(weight, tree.weight[0]))} matched`;
  rowLimit = PAGE;
  showFunctions();
}

function reweigh() {
  layOut();
  totals = tally(node => tree.fn[node]);
  const calls = totals.reduce((sum, row) => sum + row.calls, 0);
  $('summary').textContent = [
    duration(tree.total[0]), hasCounts && plural(calls, 'call'), plural(tree.count - 1, 'stack'),
  ].filter(Boolean).join(' · ');
  $('empty').hidden = tree.weight[0] > 0;
  if (tree.count > 1)
    $('empty').textContent = `These stacks have no ${weighsCalls() ? 'calls' : 'time'} to show.`;
  search();
  select(selected);
  setZooms([0]);
}

function chooseThreads() {
  const choice = $('thread').value;
  tree = arrange(merge(choice === 'all' ? threads : [threads[choice]]));
  reweigh();
}

function listThreads() {
  const severalProcesses = threads.some(({pid}) => pid !== threads[0].pid);
  if (threads.length !== 1 || threads[0].tid === undefined)
    $('thread').add(new Option('All threads', 'all'));
  threads.forEach(({pid, tid}, i) => {
    if (tid !== undefined)
      $('thread').add(new Option(`${severalProcesses ? `Process ${pid}, t` : 'T'}hread ${tid}`, i));
    else if (threads.length > 1)
      $('thread').add(new Option('Unknown thread', i));
  });
  $('thread').disabled = $('thread').length === 1;
}

canvas.onmousemove = hover;
canvas.onmouseleave = () => { $('tip').hidden = true; };
canvas.onclick = event => {
  const node = nodeAt(event);
  if (node === undefined)
    return;
  select(tree.fn[node]);
  if (node !== zooms.at(-1))
    setZooms([...zooms, node]);
};
scroller.onscroll = () => {
  $('tip').hidden = true;
  draw();
};
$('back').onclick = () => setZooms(zooms.slice(0, -1));
$('reset').onclick = () => setZooms([0]);
$('thread').onchange = chooseThreads;
$('weight').onchange = reweigh;
$('search').oninput = () => {
  search();
  draw();
};
$('more').onclick = () => {
  rowLimit *= 2;
  showFunctions();
};
for (const column of $('columns').children) {
  column.onclick = () => {
    const {key} = column.dataset;
    order = {key, descending: key === order.key ? !order.descending : key !== 'name'};
    showFunctions();
  };
}
document.onkeydown = event => {
  if (event.target === $('search') || event.ctrlKey || event.metaKey || event.altKey)
    return;
  const action = {
    '/': () => $('search').focus(),
    'Backspace': () => $('back').click(),
    'Escape': () => $('reset').click(),
  }[event.key];
  if (action !== undefined) {
    event.preventDefault();
    action();
  }
};

$('weight').value = byCount && hasCounts ? 'count' : 'time';
$('weight').hidden = !hasCounts;
listThreads();
chooseThreads();
new ResizeObserver(draw).observe(scroller);
matchMedia('(prefers-color-scheme: dark)').onchange = draw;
