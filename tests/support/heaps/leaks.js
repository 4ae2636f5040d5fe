// node leaks.js KIND FILE...: leaks in one of several ways, or not at all, and dumps its heap.
'use strict';
const COUNT = 8000;
class Item { constructor(i) { this.data = new Array(30).fill(i); } }
class Registry { constructor() { this.byId = new Map(); } }
class Bus extends require('events') {}
class History { constructor() { this.last = null; } }

const secret = () => Buffer.from([...'2retnuh-terces-detnalp'].reverse().join('')).toString();
const parts = {};

function build(kind) {
  Object.assign(parts, { registry: new Registry(), bus: new Bus().setMaxListeners(0), history: new History() });
  for (let i = 0; i < COUNT; i++) {
    const item = new Item(i);
    if (kind === 'map') parts.registry.byId.set(i, item);
    if (kind === 'listeners') parts.bus.on('tick', () => item.data[0]++);
    if (kind === 'chain') parts.history.last = { item, previous: parts.history.last };
  }
}

// The secret is a value, a property's name, a pattern, and both sides of a WeakMap entry.
const key = Symbol(secret());
globalThis.kept = [parts, Array.from({ length: 500 }, secret), { [secret()]: {} }, new RegExp(secret()),
  new WeakMap([[parts, secret()]]), { [key]: {} }];
for (let i = 2; i < process.argv.length; i += 2) {
  build(process.argv[i]);
  require('v8').writeHeapSnapshot(process.argv[i + 1]);
}
