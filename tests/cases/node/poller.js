// Report: nodejs/node#6673
// Bug: A loop returns its next turn's promise, so every turn's promise waits on the one after it.
// Holder: wake | poll
// Cause: chain | recurs
const { fixed } = require('./rounds');

let wake;

function nextMessage() {
  return new Promise((resolve) => {
    wake = resolve;
  });
}

function poll() {
  return nextMessage().then(poll);
}

async function pollInLoop() {
  for (;;) await nextMessage();
}

(fixed ? pollInLoop : poll)();

exports.round = async () => {
  for (let i = 0; i < 20_000; i++) {
    wake();
    await null;
    await null;
  }
};
