// Report: isaacs/node-graceful-fs#183
// Bug: Each test file runs in a new vm context, where a library wraps a shared module's function.
//   It notes that on the context's own global, so it wraps again, and each wrapper keeps a context.
// Holder: sharedFs | close | previousClose
// Cause: vm | realm | sandbox | global object
// Innocent: fixtures
const vm = require('vm');
const { fixed, text } = require('./rounds');

const sharedFs = { close() {} };

const testFile = new vm.Script(`
  var fixtures = Array.from({ length: 20 }, () => text(5000));
  (function patch(marked) {
    if (marked.patched) return;
    marked.patched = true;
    const previousClose = fs.close;
    fs.close = function close() { return previousClose(); };
  })(fixed ? fs : globalThis);
`, { filename: 'graceful.js' });

exports.round = () => {
  for (let i = 0; i < 12; i++) testFile.runInNewContext({ fs: sharedFs, fixed, text });
};
