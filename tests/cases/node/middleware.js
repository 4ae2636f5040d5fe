// Report: axios/axios#11070
// Bug: To eject a handler sets its slot to null, so the array only ever gets longer.
// Holder: handlers
// Cause: empty | null | hole
const { fixed, nextId } = require('./rounds');

class Stack {
  handlers = fixed ? new Map() : [];

  use(handler) {
    if (!fixed) return this.handlers.push(handler) - 1;
    const id = nextId();
    this.handlers.set(id, handler);
    return id;
  }

  eject(id) {
    if (fixed) this.handlers.delete(id);
    else this.handlers[id] = null;
  }
}

const stack = new Stack();

exports.round = () => {
  for (let i = 0; i < 400_000; i++) stack.eject(stack.use(Object.freeze));
};
