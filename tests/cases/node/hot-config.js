// Report: nodejs/node#14569
// Bug: A module is deleted from require.cache and loaded again, but stays in its parent's children.
// Holder: children
// Weight: Module | rules
// Cause: require | reload | loaded again
const fs = require('fs');
const path = require('path');
const { fixed } = require('./rounds');

const file = path.resolve('rules.js');
fs.writeFileSync(file, 'exports.rules = Array.from({ length: 4000 }, Math.random);');

function reload() {
  require(file);
  if (fixed) module.children.splice(module.children.indexOf(require.cache[file]), 1);
  delete require.cache[file];
}

exports.round = () => {
  for (let i = 0; i < 100; i++) reload();
};
