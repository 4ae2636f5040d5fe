// busy.js ROUNDS: allocates without ever returning to the event loop. Two thirds of the bytes are
// made in `pairs`, and the rest in `singles`.
const kept = globalThis.kept = new Array(20000);

function pairs(slot) {
    kept[slot] = [new Array(100), new Array(100)];
}

function singles(slot) {
    kept[slot] = new Array(100);
}

// V8 forgets the script of a function that is no longer alive.
globalThis.sites = [pairs, singles];

for (let round = 0; round < Number(process.argv[2]); round++) {
    pairs(round % kept.length);
    singles((round + 7) % kept.length);
}
if (globalThis.gc)
    globalThis.gc();
