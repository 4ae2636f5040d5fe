// Report: nodejs/node#11645
// Bug: A job's status function does not use the upload, but shares a context with one that does.
// Holder: jobs
// Weight: upload
// Cause: share | same context | same scope | another closure | another function
const { bytes, fixed } = require('./rounds');

const jobs = [];

function accept() {
  let upload = bytes(30_000);
  const checksum = () => upload.reduce((sum, byte) => sum ^ byte);
  const sum = checksum();
  if (fixed) upload = null;
  jobs.push({ status() { return sum; } });
}

exports.round = () => {
  for (let i = 0; i < 100; i++) accept();
};
