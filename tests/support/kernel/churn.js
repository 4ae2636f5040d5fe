const table = new Array(200000);
for (let i = 0; i < 2000000; i++)
    table[i % table.length] = { number: i, list: [i, i + 1] };
globalThis.gc();
