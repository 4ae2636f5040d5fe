// Report: petkaantonov/bluebird#371
// Bug: A promise's timeout is not cleared when it settles, and keeps the result until it fires.
// Holder: giveUp
// Weight: Transfer | payload
// Cause: timer | timeout | clearTimeout
// Innocent: timerListMap | timerListQueue
const { fixed, text } = require('./rounds');

class Transfer {
  payload = text(10_000);
}

function withTimeout(promise, milliseconds) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(function giveUp() {
      reject(new Error('Timed out'));
    }, milliseconds);
    promise.then(resolve, reject).finally(() => fixed && clearTimeout(timer));
  });
}

exports.round = async () => {
  for (let i = 0; i < 300; i++) await withTimeout(Promise.resolve(new Transfer()), 3_600_000);
};
