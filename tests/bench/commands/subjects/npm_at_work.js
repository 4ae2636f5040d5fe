// npm_at_work NPM TREES DUMP: has npm load the tree of its own packages that many times, and dumps it.
const [npm, count, dump] = process.argv.slice(2);
const path = require('path');
const requireOfNpm = require('module').createRequire(npm);

async function main() {
  globalThis.trees = [];
  while (globalThis.trees.length < Number(count)) {
    const Arborist = requireOfNpm('@npmcli/arborist');
    globalThis.trees.push(await new Arborist({ path: path.join(npm, '../..') }).loadActual());
  }
  require('v8').writeHeapSnapshot(dump);
}

main();
