// Report: socketio/socket.io#1736
// Bug: Each socket gets a room of its own. It leaves on disconnecting, but the empty room stays.
// Holder: rooms
// Cause: empty
const { fixed, text } = require('./rounds');

class Adapter {
  rooms = {};

  join(socket, room) {
    (this.rooms[room] ??= new Set()).add(socket);
  }

  leave(socket, room) {
    this.rooms[room].delete(socket);
    if (fixed && this.rooms[room].size === 0) delete this.rooms[room];
  }
}

const adapter = new Adapter();

exports.round = () => {
  for (let i = 0; i < 10_000; i++) {
    const socket = text(20);
    adapter.join(socket, socket);
    adapter.leave(socket, socket);
  }
};
