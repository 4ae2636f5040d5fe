// Report: none
// Bug: Each request starts an interval, with an anonymous callback, and never clears it.
// Holder: progress.js:12
// Weight: body
// Cause: timer | interval | clearInterval
// Innocent: timerListMap | timerListQueue
const { fixed } = require('./rounds');

function handle(request) {
  const body = Array.from({ length: 500 }, (_, i) => i + request);
  // The header names the next line.
  const timer = setInterval(() => body.length, 3_600_000);
  if (fixed) clearInterval(timer);
}

exports.round = () => {
  for (let request = 0; request < 700; request++) handle(request);
};
