// Report: loldevs/lol-observer#2
// Bug: A parser returns a few bytes of each chunk as a view, which keeps the whole chunk.
// Holder: keyframes
// Weight: checksum | ArrayBuffer
// Cause: view | slice | subarray
const { bytes, fixed } = require('./rounds');

const keyframes = [];

function parse(chunk) {
  const checksum = chunk.subarray(16, 48);
  return { time: chunk.readUInt32LE(0), checksum: fixed ? new Uint8Array(checksum) : checksum };
}

exports.round = () => {
  for (let i = 0; i < 50; i++) keyframes.push(parse(bytes(65_536)));
};
