// Report: mikeal/sequest#4
// Bug: Output goes to a callback, and also to a PassThrough that nobody reads in that mode.
// Holder: bufferStream
// Cause: backpressure | back-pressure | drain | consum | nobody reads | nothing reads | never read
const { PassThrough } = require('stream');
const { bytes, fixed } = require('./rounds');

class Shell {
  bufferStream = new PassThrough();

  constructor(callback) {
    this.callback = callback;
  }

  onOutput(chunk) {
    this.callback?.(chunk);
    if (!fixed || !this.callback) this.bufferStream.write(chunk);
  }
}

const shell = new Shell((chunk) => chunk.length);

exports.round = () => {
  for (let i = 0; i < 600; i++) shell.onOutput(bytes(5000));
};
