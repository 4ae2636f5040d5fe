// Report: sindresorhus/got#2160
// Bug: Each request listens to a shared abort signal, and does not stop when it is done.
// Holder: interrupt
// Weight: Download | body
// Cause: listener | removeEventListener | subscri
const { setMaxListeners } = require('events');
const { bytes, fixed } = require('./rounds');

const interrupt = new AbortController();
setMaxListeners(0, interrupt.signal);

class Download {
  run(signal) {
    const onAbort = () => this.body.fill(0);
    signal.addEventListener('abort', onAbort);
    this.body = bytes(20_000);
    if (fixed) signal.removeEventListener('abort', onAbort);
  }
}

exports.round = () => {
  for (let i = 0; i < 150; i++) new Download().run(interrupt.signal);
};
