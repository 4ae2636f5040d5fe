// Report: pocketjoso/penthouse#103
// Bug: Each job adds an exit listener to the process, which keeps all of the job's variables.
// Holder: stopRenderer | exit
// Weight: stylesheet
// Cause: listener | removeListener | subscri
const { fixed, text } = require('./rounds');

process.setMaxListeners(0);

function generate() {
  let stylesheet = text(30_000);
  function stopRenderer() {
    stylesheet = null;
  }
  process.on('exit', stopRenderer);
  const critical = stylesheet.length;
  if (fixed) process.removeListener('exit', stopRenderer);
  return critical;
}

exports.round = () => {
  for (let i = 0; i < 100; i++) generate();
};
