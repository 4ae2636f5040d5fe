// Report: emscripten-core/emscripten#22488
// Bug: A small record keeps an Error for its stack trace. Until that is formatted, the Error keeps
//   the receiver of every frame.
// Holder: leakWarnings
// Weight: Scene | meshes
// Cause: stack trace | stack frame | error
const { fixed, text } = require('./rounds');

const leakWarnings = [];

function trackNativeObject() {
  const error = new Error('Originally allocated');
  leakWarnings.push(fixed ? error.stack : error);
}

class Scene {
  meshes = text(60_000);

  load() {
    trackNativeObject();
  }
}

exports.round = () => {
  for (let i = 0; i < 50; i++) new Scene().load();
};
