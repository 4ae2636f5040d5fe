// usage: node fill.js SEED plain|numbers SNAPSHOT
// Fills every kind of collection with seeded contents, takes a snapshot of itself, and then prints
// the contents as JSON, for compare.js.
'use strict';
const v8 = require('v8');

const [seed, mode, snapshotPath] = process.argv.slice(2);
const SIZES = [0, 1, 2, 5, 9, 33, 200];
const LARGE_SIZE = 5000; // the importer reorders the references of an object that has this many

let state = Number(seed) >>> 0;
function below(bound) {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return Math.floor((state / 2 ** 32) * bound);
}
const pick = (list) => list[below(list.length)];
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

let serial = 0;
// Parsing gives a string in one piece, however its text was put together.
const flat = (text) => JSON.parse(JSON.stringify(text));
const ALPHABETS = ['abc xyz', 'äöüßé', 'αβγ€語', '"\\\n\t/<'];
function word(length) {
  const alphabet = pick(ALPHABETS);
  return flat(`w${serial++} ${times(length, () => pick(alphabet)).join('')}`);
}

class Item {
  constructor() {
    this.tag = flat(`item ${serial++}`);
  }
}
const item = () => new Item();
const integer = () => below(2e6) - 1e6;
const double = () => integer() + 0.25;
const MAKERS = [
  item,
  item,
  integer,
  integer,
  double,
  () => word(below(30)),
  () => times(2 + below(6), () => word(14)).reduce((whole, part) => whole + part),
  () => flat(`..slice ${word(30)}`).slice(2, 30),
  () => (below(8) ? word(3) : word(pick([1000, 1030, 3000]))),
  () => Symbol(word(3)),
  () => pick([true, false, null, undefined, '', NaN, -Infinity, 1e300, 2 ** 40, 12n ** 30n]),
];
const anything = () => pick(MAKERS)();
// These are also the names of V8's own edges.
const CLASHING_NAMES = ['map', 'table', 'elements', 'properties', 'context', 'code'];
const propertyName = (index) => CLASHING_NAMES[index] ?? word(4);

const samples = [];
// `contents` is called after the snapshot, because reading a concatenated string flattens it.
function add(kind, collection, contents) {
  samples.push({ kind, collection, contents: contents ?? (() => [...collection.entries()]) });
}
function addWithKeys(kind, collection) {
  const keys = () => Reflect.ownKeys(collection).filter((key) => key !== 'length');
  add(kind, collection, () => keys().map((key) => [key, collection[key]]));
}
function deleteSome(keys, remove) {
  for (const key of keys) if (below(4) === 0) remove(key);
}

class Registry extends Map {}
class Tags extends Set {}
class Row extends Array {}

function addTables(size) {
  for (const Type of [Map, Registry]) {
    const map = new Type(times(size, () => [anything(), anything()]));
    deleteSome([...map.keys()], (key) => map.delete(key));
    map.set(integer(), item()).set(item(), integer());
    add('map', map);
  }
  for (const Type of [Set, Tags]) {
    const set = new Type(times(size, anything));
    deleteSome([...set], (key) => set.delete(key));
    add('set', set);
  }
  const keys = times(size, item);
  const weakMap = new WeakMap(keys.map((key) => [key, below(9) ? anything() : key]));
  const weakSet = new WeakSet(keys);
  deleteSome(keys, (key) => weakMap.delete(key) && weakSet.delete(key));
  const pairs = () => keys.filter((key) => weakMap.has(key)).map((key) => [key, weakMap.get(key)]);
  add('weak map', weakMap, pairs);
  add('weak set', weakSet, () => pairs().map(([key]) => [key, key]));
}

function addArrays(size) {
  const holey = [item(), ...times(size, anything)];
  deleteSome([...holey.keys()], (index) => delete holey[index]);
  const shortened = [item()];
  times(size + 3, () => shortened.push(anything()));
  shortened.length -= 3;
  const sparse = [];
  times(size, () => (sparse[below(2 ** 32 - 1)] = anything()));
  for (const array of [times(size, item), holey, shortened, sparse, Row.from(holey)]) {
    addWithKeys('array', array);
  }
  addWithKeys('number array', times(size, integer));
  addWithKeys('number array', times(size, double));
}

function addObjects(size) {
  const names = times(Math.min(size, 12), propertyName);
  // Each of these has one property more than the one before, so they share their descriptors.
  for (let count = 0; count <= names.length; count++) {
    const pairs = names.slice(0, count).map((name) => [name, anything()]);
    addWithKeys('fast object', Object.fromEntries(pairs));
  }
  const dictionary = Object.create(null);
  times(size, (index) => (dictionary[propertyName(index)] = anything()));
  dictionary[Symbol(word(2))] = anything();
  deleteSome(Object.keys(dictionary), (key) => delete dictionary[key]);
  addWithKeys('dictionary', dictionary);
  const byNumber = { owner: item() };
  times(size, () => (byNumber[below(4e9)] = item()));
  addWithKeys('dictionary', byNumber);
}

class Samples extends Array {}
for (const size of mode === 'plain' ? [...SIZES, LARGE_SIZE] : SIZES) {
  addTables(size);
  addArrays(size);
  addObjects(size);
}
globalThis.samples = Samples.from(samples, (sample) => sample.collection);
v8.writeHeapSnapshot(snapshotPath, { exposeNumericValues: mode === 'numbers' });

function describe(value) {
  if (value instanceof Item) return { type: 'item', text: value.tag };
  return { type: value === null ? 'null' : typeof value, text: String(value) };
}
const printed = samples.map(({ kind, contents }) => ({
  kind,
  entries: contents().map((pair) => pair.map(describe)),
}));
console.log(JSON.stringify(printed));
