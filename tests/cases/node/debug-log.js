// Report: debug-js/debug#678
// Bug: Every logger is listed, to be switched on later, and a function makes one in each call.
// Holder: instances
// Weight: debug | namespace
const { fixed, text } = require('./rounds');

const instances = [];

function createDebug(namespace) {
  function debug(message) {
    if (debug.enabled) console.error(namespace, message);
  }
  debug.enabled = false;
  if (!fixed) instances.push(debug);
  return debug;
}

exports.round = () => {
  for (let i = 0; i < 10_000; i++) createDebug(`request:${text(100)}`)('started');
};
