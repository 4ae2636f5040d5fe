// Report: nodejs/node#17469
// Bug: Each query is raced against a promise that never settles, which so keeps every result.
// Holder: shutdown
// Weight: Result | rows
// Cause: never settle | pending | Promise.race | not settle | unsettled
// Innocent: system / Context
const { fixed, text } = require('./rounds');

class Result {
  rows = text(3000);
}

const shutdown = new Promise((resolve) => process.once('SIGTERM', resolve));
const racing = new Set();
shutdown.then(() => racing.forEach((stop) => stop()));

// Subscribes to the long-lived promise only once, however many races there are.
function raceWithShutdown(promise) {
  return new Promise((resolve, reject) => {
    racing.add(resolve);
    promise.then(resolve, reject).finally(() => racing.delete(resolve));
  });
}

exports.round = async () => {
  for (let i = 0; i < 1000; i++) {
    const query = Promise.resolve(new Result());
    await (fixed ? raceWithShutdown(query) : Promise.race([shutdown, query]));
  }
};
