// Calls a case's exported round() three times, and takes a snapshot after each.
'use strict';
const crypto = require('crypto');
const { setImmediate } = require('timers/promises');
const v8 = require('v8');

let lastId = 0;

exports.fixed = process.env.CASE_VARIANT === 'fixed';
exports.nextId = () => ++lastId;
// Contents are random, so that no case has duplicates by accident.
exports.bytes = (count) => crypto.randomFillSync(Buffer.alloc(count));
exports.text = (length) => exports.bytes(length / 2).toString('hex');

async function liveBytes() {
  for (let i = 0; i < 3; i++) {
    await setImmediate();
    global.gc();
  }
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

async function main() {
  require('./steady');
  const { round } = require(`./${process.argv[2]}`);
  for (let number = 1; number <= 3; number++) {
    await round();
    console.log(`live ${await liveBytes()}`);
    v8.writeHeapSnapshot(`${number}.heapsnapshot`);
  }
  console.log('done');
}

main();
