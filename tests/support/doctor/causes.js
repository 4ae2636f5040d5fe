// Leaks whose causes are known. Each writes NAME-1.heapsnapshot and so on, and then undoes itself.
"use strict";
const v8 = require("v8");
const { EventEmitter } = require("events");

const numbers = (seed) => Array.from({ length: 500 }, (_, i) => i + seed);

function repeat(name, snapshots, step) {
    for (let round = 1; round <= snapshots; round++) {
        for (let i = 0; i < 400; i++) step(i, round);
        v8.writeHeapSnapshot(`${name}-${round}.heapsnapshot`);
    }
}

// The cache is filled once, and gains far more than the listeners do.
function listeners() {
    const bus = new EventEmitter().setMaxListeners(0);
    const cache = [];
    class Session {
        constructor(seed) {
            this.rows = numbers(seed);
            bus.on("tick", () => this.rows.length);
        }
    }
    globalThis.use = () => [bus, cache];
    repeat("listeners", 3, (i, round) => {
        new Session(i);
        for (let j = 0; round === 2 && j < 5; j++) cache.push(numbers(j));
    });
    delete globalThis.use;
}

// The shortest path to the promise goes through its resolver, which has no name for it.
function race() {
    const shutdown = new Promise((resolve) => (globalThis.stop = resolve));
    globalThis.far = { away: { still: () => shutdown } };
    repeat("race", 2, (i) => {
        const body = numbers(i);
        shutdown.then(() => body);
    });
    delete globalThis.stop;
    delete globalThis.far;
}

listeners();
race();
