// hoard.js MEGABYTES: keeps about that much alive, and then replaces it bit by bit.
const rows = [];
const count = Number(process.argv[2]) * 1024;

function load(index) {
    rows[index] = new Array(124).fill(index);
}

for (let i = 0; i < 3 * count; i++)
    load(i % count);
