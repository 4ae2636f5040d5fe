// Report: remix-run/react-router#15049
// Bug: A body is written without regard to what write() returns, so a slow client's stream buffers
//   all of it.
// Holder: response
// Cause: backpressure | back-pressure | drain | faster than | keep up
const { Writable } = require('stream');
const { bytes, fixed } = require('./rounds');

const response = new Writable({
  write(chunk, encoding, done) {
    setTimeout(done, 3_600_000);
  },
});

exports.round = () => {
  for (let i = 0; i < 200; i++) {
    if (fixed && response.writableNeedDrain) return;
    response.write(bytes(16_000));
  }
};
