// node holders.js: writes snapshots into the current folder, with holders that are easy to get wrong.
const { writeHeapSnapshot } = require('v8');

class Row { constructor(table) { this.table = table; this.cells = new Array(100).fill(1.5); } }
class Product { constructor(n) { this.fields = new Array(1000).fill(n); } }
class Session { constructor(n) { this.fields = new Array(1000).fill(n); } }
class Report { constructor(n) { this.lines = new Array(80000).fill(n); } }
class Note { constructor(n) { this.fields = new Array(1000).fill(n); } }

function several(count, make) {
  return Array.from({ length: count }, (_, n) => make(n));
}

// Each picked row keeps its whole table of other rows.
globalThis.picked = several(24, () => {
  const table = [];
  while (table.length < 100) table.push(new Row(table));
  return table[0];
});
globalThis.reports = several(5, (n) => new Report(n));
writeHeapSnapshot('rows.heapsnapshot');
globalThis.picked = globalThis.reports = null;

// The sessions double, beside a catalog that is ten times as large and stays as it is.
globalThis.catalog = several(2000, (n) => new Product(n));
globalThis.sessions = [];
for (const name of ['early', 'late']) {
  globalThis.sessions.push(...several(150, (n) => new Session(n)));
  writeHeapSnapshot(`${name}.heapsnapshot`);
}
globalThis.catalog = globalThis.sessions = null;

globalThis.keys = several(1200, () => ({}));
globalThis.notes = new WeakMap(globalThis.keys.map((key, n) => [key, new Note(n)]));
writeHeapSnapshot('weak.heapsnapshot');
globalThis.keys = globalThis.notes = null;

// Each widget has a class of its own, as the elements of separate windows do. The tag gives the
// prototype the name of its instance.
function widget(n) {
  class Widget { note = new Note(n); }
  Widget.prototype[Symbol.toStringTag] = 'Widget';
  return new Widget();
}
globalThis.widgets = [];
for (const name of ['few-classes', 'more-classes']) {
  globalThis.widgets.push(...several(200, widget));
  writeHeapSnapshot(`${name}.heapsnapshot`);
}
globalThis.widgets = null;

// A server's code is reached through many closures, and the callbacks that pile up are closures too.
class Link { replies = new Map(); }
function layer1() { const second = layer2(); return (n) => second(n); }
function layer2() { const third = layer3(); return (n) => third(n); }
function layer3() { const fourth = layer4(); return (n) => fourth(n); }
function layer4() { const fifth = layer5(); return (n) => fifth(n); }
function layer5() {
  const link = new Link();
  return (n) => { const note = new Note(n); link.replies.set(link.replies.size, () => note); };
}
globalThis.send = layer1();
globalThis.models = {};
for (const name of ['few-replies', 'more-replies']) {
  several(1000, globalThis.send);
  several(1000, (n) => { globalThis.models[`${name}${n}`] = class { static note = new Note(n); }; });
  writeHeapSnapshot(`${name}.heapsnapshot`);
}
globalThis.send = globalThis.models = null;

// The members of this list are plain objects, and its two ends have different names.
class Line {
  add(note) {
    const member = { note, prev: this.tail, next: null };
    if (this.tail) this.tail.next = member;
    else this.head = member;
    this.tail = member;
  }
}
globalThis.line = new Line();
for (const name of ['short-line', 'long-line']) {
  several(500, (n) => globalThis.line.add(new Note(n)));
  writeHeapSnapshot(`${name}.heapsnapshot`);
}
globalThis.line = null;

class Shelf { constructor(count) { this.products = several(count, (n) => new Product(n)); } }
globalThis.front = new Shelf(900);
globalThis.back = new Shelf(600);
writeHeapSnapshot('shelves.heapsnapshot');
globalThis.front = globalThis.back = null;

// Node keeps its timers in a doubly linked list.
function remind(n) {
  const note = new Note(n);
  setInterval(() => note, 1e6).unref();
}
for (const name of ['few-timers', 'more-timers']) {
  several(400, remind);
  writeHeapSnapshot(`${name}.heapsnapshot`);
}
