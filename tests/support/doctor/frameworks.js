// Leaks inside a package, which this file installs beside its snapshots, 1.heapsnapshot and
// 2.heapsnapshot.
"use strict";
const { randomBytes } = require("crypto");
const fs = require("fs");
const v8 = require("v8");

fs.mkdirSync("node_modules", { recursive: true });
fs.writeFileSync("node_modules/ledger.js", `
    class Row { constructor(value) { this.value = value; } }
    class Ledger { rows = []; add(value) { this.rows.push(new Row(value)); } }
    class Archive { rows = new Set(); }
    const archive = new Archive();
    module.exports = { Ledger, keep: (value) => archive.rows.add(value) };`);
const { Ledger, keep } = require(`${process.cwd()}/node_modules/ledger.js`);

class Job {
    payload = randomBytes(4000).toString("hex");
}

const sales = new Ledger();
globalThis.step = () => {
    sales.add(new Job());
    keep(new Job());
};
for (const [index, count] of [200, 600].entries()) {
    Array.from({ length: count }, globalThis.step);
    v8.writeHeapSnapshot(`${index + 1}.heapsnapshot`);
}
