// node details.js FILE: dumps a heap with known arrays and functions.
'use strict';
class Slot0 {}
class Slot1 {}
class Slot2 {}
class Account {}

// The class of each slot's object shows its index modulo 3. Every seventh slot stays empty.
const SLOTS = 20000;
const table = new Array(SLOTS);
for (let step = 0; step < SLOTS; step++) {
  const index = (step * 7919) % SLOTS;
  if (index % 7) table[index] = new [Slot0, Slot1, Slot2][index % 3]();
}

const onLineSixteen = [() => table];
const fromUrl = require('vm').runInThisContext('\n\n(function fromUrl() {})', {
  filename: 'https://user:SECRET@example.com/app.js?token=SECRET',
});
globalThis.details = { table, onLineSixteen, fromUrl, byNumber: { 987654321: new Account() } };
require('v8').writeHeapSnapshot(process.argv[2]);
