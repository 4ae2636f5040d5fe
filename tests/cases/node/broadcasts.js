// Report: socketio/socket.io#4984
// Bug: A broadcast leaves a callback in every socket. When it times out, none of them is removed.
//   The sockets share the messages, so no one socket retains them.
// Holder: acks
// Weight: onAck | message
const { fixed, nextId, text } = require('./rounds');

class Socket {
  acks = new Map();
}

const sockets = Array.from({ length: 10 }, () => new Socket());

function broadcast(message) {
  const id = nextId();
  for (const socket of sockets) {
    socket.acks.set(id, function onAck(reply) {
      return { message, reply };
    });
  }
  return id;
}

function timeOut(id) {
  if (fixed) sockets.forEach((socket) => socket.acks.delete(id));
}

exports.round = () => {
  for (let i = 0; i < 400; i++) timeOut(broadcast(text(6000)));
};
