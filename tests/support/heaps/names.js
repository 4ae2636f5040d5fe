// node names.js FILE [cold]: turns data into names in every way that we know, and dumps
// its heap. Each such name holds the word SECRET. With `cold`, it first allocates until V8 has
// discarded the bytecode of all that ran only at the start.
//
// A snapshot has the first 1,024 characters of each script, and gcscope takes the words in them for
// declared names. The constant below moves the rest of this file past that point, so that each
// field has to be found by other evidence.
'use strict';
const PADDING = `
....................................................................................................
....................................................................................................
....................................................................................................
....................................................................................................
....................................................................................................
....................................................................................................
`;
const secret = (route) => route + Buffer.from('534543524554', 'hex');

class Service {
  constructor() {
    this.serviceCache = new Map();
    this.servicePort = PADDING.length;
    this.serviceQueue = [];
  }
}
class Row {
  constructor() { this.rowCells = []; }
}
class Account {
  #accountLedger = [];
  accountOwner = {};
  get size() { return this.#accountLedger.length; }
}
class Store {}
class Tagged extends Store {}

function withKeys(object, route, count) {
  for (let i = 0; i < count; i++) object[secret(route) + i] = {};
  return object;
}

function declaredNames() {
  const emitter = new (require('events'))();
  emitter.on('literalEvent', function literalListener() {});
  return [new Service(), Array.from({ length: 20 }, () => new Row()), new Account(), emitter,
    { literalField: {}, [Symbol('literalSymbol')]: {} }];
}

function namesFromData() {
  const tagged = Object.assign(new Tagged(), { [Symbol.toStringTag]: secret('tag') });
  const Renamed = Object.defineProperty(function () {}, 'name', { value: secret('renamed') });
  const Computed = { [secret('class')]: class {} }[secret('class')];
  const methods = { [secret('method')]() {}, get [secret('getter')]() { return 1; } };
  const looked = withKeys({}, 'cached', 1);
  const lookUp = (key) => looked[key];
  for (let i = 0; i < 20000; i++) lookUp(secret('cached') + 0); // the key enters an inline cache
  const vm = require('vm');
  globalThis[secret('global')] = {};
  return [
    [1, 2, 3, 10, 200].map((count) => [withKeys({}, 'key', count), withKeys(new Store(), 'store', count)]),
    withKeys(new (class Mixed { constructor() { this.mixedField = {}; } })(), 'mixed', 1),
    Array.from({ length: 50 }, () => JSON.parse(`{"${secret('json')}":{}}`)),
    tagged, new WeakMap([[tagged, {}]]),
    { [Symbol.toStringTag]: `system / ${secret('tag')}` }, { [Symbol.toStringTag]: `Object / ${secret('tag')}` },
    new Renamed(), new Computed(), methods, methods[secret('method')].bind(null), lookUp,
    new RegExp(secret('pattern')), new RegExp(`(?<${secret('group')}>a)`).exec('a'),
    { [Symbol(secret('symbol'))]: {}, [Symbol.for(secret('shared'))]: {} },
    new Function(`return { ${secret('generated')}: {}, f: function ${secret('function')}() {} }`)(),
    vm.runInThisContext('(function () {})', { filename: `https://example.com/app.js?${secret('query')}` }),
    vm.createContext({}, { name: secret('context'), origin: secret('origin') }),
    new (require('events'))().on(secret('event'), () => {}),
  ];
}

const kept = [declaredNames(), namesFromData()];
let ballast = [];
let rounds = process.argv[3] === 'cold' ? 12 : 0;
const { writeHeapSnapshot } = require('v8');
// Collections that gc() asks for do not age bytecode, so these come from allocating large arrays.
new (require('perf_hooks').PerformanceObserver)((list) => {
  rounds -= list.getEntries().filter((entry) => entry.detail.kind === 4).length;
}).observe({ entryTypes: ['gc'] });
(function step() {
  ballast.push(new Array(200000).fill(kept));
  if (ballast.length > 8) ballast.shift();
  if (rounds > 0) return setImmediate(step);
  ballast = null;
  return writeHeapSnapshot(process.argv[2]);
})();
