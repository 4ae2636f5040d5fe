// Report: mswjs/interceptors#77
// Bug: Each request wraps the current override, not the original, so the wrappers form a chain.
// Holder: transport | send | wrapped
// Weight: mock
// Cause: chain | linked | previous | wrap | one before
const { fixed, text } = require('./rounds');

const originalSend = (url) => url;
const transport = { send: originalSend };

function intercept(mock) {
  const wrapped = fixed ? originalSend : transport.send;
  transport.send = (url) => (url === mock.url ? mock.body : wrapped(url));
}

exports.round = () => {
  for (let i = 0; i < 1000; i++) {
    intercept({ url: '/user', body: text(3000) });
    transport.send('/user');
  }
};
