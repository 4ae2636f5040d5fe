// Report: utsuboco/r3f-perf#68
// Bug: Each frame makes performance marks, which the runtime keeps until they are cleared. No
//   object of the program's is on the path.
// Holder: markEntryBuffer | PerformanceMark | performance.mark
// Cause: clearMarks | performance
const { fixed } = require('./rounds');

function drawFrame() {
  const start = performance.mark('frame-start');
  const end = performance.mark('frame-end');
  if (fixed) performance.clearMarks();
  return end.startTime - start.startTime;
}

exports.round = () => {
  for (let i = 0; i < 12_000; i++) drawFrame();
};
