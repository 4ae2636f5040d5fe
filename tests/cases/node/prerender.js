// Report: vercel/next.js#97316
// Bug: A render is interrupted with a new Error as its signal's reason, and the signal lives on.
//   The error's captured stack frames keep the render's closures, and so its whole working set.
// Holder: interruptedRoutes | signal | reason | kReason | PrerenderInterrupt
// Weight: segments | Segment | Buffer | ArrayBuffer | JSArrayBufferData | CallSiteInfo
// Cause: stack trace | stack frame | call site | CallSiteInfo | captured stack | stackTraceLimit
//   | error's stack | .stack
const { fixed, bytes, nextId } = require('./rounds');

class PrerenderInterrupt extends Error {}

class Segment {
  constructor(name) {
    this.name = name;
    this.payload = bytes(16_000);
  }
}

const sharedInterrupt = new PrerenderInterrupt('the route needs request data');
const interruptedRoutes = new Map();

function readClock(controller) {
  controller.abort(fixed ? sharedInterrupt : new PrerenderInterrupt('the route read the clock'));
  return Date.now();
}

function prerender(route) {
  const controller = new AbortController();
  const segments = ['layout', 'header', 'body', 'footer'].map((name) => new Segment(name));

  function renderPage() {
    const size = segments.reduce((sum, segment) => sum + segment.payload.length, 0);
    return { size, renderedAt: readClock(controller) };
  }

  const { size } = renderPage();
  if (controller.signal.aborted) interruptedRoutes.set(route, { size, signal: controller.signal });
}

function serve(route) {
  if (!interruptedRoutes.has(route)) prerender(route);
  return interruptedRoutes.get(route)?.signal.aborted ? 'dynamic' : 'static';
}

exports.round = () => {
  for (let i = 0; i < 36; i++) serve(`/products/${nextId()}`);
};
