// Report: nodejs/node#61895
// Bug: Each console adds a 'newListener' listener to the process, to guard against handlers that
//   its user adds. Closing does not remove it, and its closure keeps the whole console.
// Holder: newListener | guardListeners | process
// Weight: ConsoleServer | history | scope | string
// Cause: listener | removeListener | handler | subscri | emitter
const { EventEmitter } = require('events');
const { fixed, text, nextId } = require('./rounds');

process.setMaxListeners(0);

let openConsoles = 0;
let evaluating = false;

function refuse(event) {
  if (event === 'uncaughtException' && evaluating) throw new Error('not allowed in a console');
}

class ConsoleServer extends EventEmitter {
  history = [];
  scope = {};
  closed = false;

  constructor() {
    super();
    if (fixed) {
      if (openConsoles === 0) process.prependListener('newListener', refuse);
    } else {
      const guardListeners = (event) => {
        if (!this.closed) refuse(event);
      };
      process.prependListener('newListener', guardListeners);
    }
    openConsoles++;
  }

  evaluate(line) {
    evaluating = true;
    this.history.unshift(line);
    this.scope[`result${this.history.length}`] = { id: nextId(), output: text(2000) };
    evaluating = false;
  }

  close() {
    this.closed = true;
    openConsoles--;
    if (fixed && openConsoles === 0) process.removeListener('newListener', refuse);
    this.emit('exit');
  }
}

exports.round = () => {
  for (let i = 0; i < 120; i++) {
    const server = new ConsoleServer();
    for (let line = 0; line < 8; line++) server.evaluate(`find("${text(24)}")`);
    server.close();
  }
};
