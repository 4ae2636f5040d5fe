// Report: cubiq/SwipeView#13
// Bug: An array is declared on the prototype, so all views share it. destroy() assigns a new one to
//   the view, and leaves the shared one as it was.
// Holder: customEvents
// Weight: SwipeView | slides | onFlip
const { fixed, text } = require('./rounds');

function SwipeView() {
  if (fixed) this.customEvents = [];
  this.slides = Array.from({ length: 5 }, () => text(3000));
  const onFlip = () => this.slides.reverse();
  this.customEvents.push(onFlip);
}

SwipeView.prototype.customEvents = [];

SwipeView.prototype.destroy = function () {
  this.customEvents = [];
};

exports.round = () => {
  for (let i = 0; i < 200; i++) new SwipeView().destroy();
};
