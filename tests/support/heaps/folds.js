// node folds.js: writes two snapshots, between which timers leak. The tests know these line numbers.
const v8 = require("v8");

class Body { constructor() { this.numbers = new Array(500).fill(0); } }
class InMap {}
class InClosure {}
class InOddField {}

function handle() {
    const body = new Body();
    setInterval(() => body, 1e6).unref();
}

function remember() {
    const seen = new Map();
    for (let i = 0; i < 100; i++) seen.set(i, new InClosure());
    setInterval(function tick() { return seen; }, 2e6).unref();
}

remember();
globalThis.registry = new Map(Array.from({ length: 100 }, (_, i) => [i, new InMap()]));
globalThis.odd = {};
for (const name of ["early", "late"]) {
    for (let i = 0; i < 1000; i++) handle();
    if (name === "late") globalThis.odd["a\tb\nc"] = Array.from({ length: 9 }, () => new InOddField());
    v8.writeHeapSnapshot(`${name}.heapsnapshot`);
}
