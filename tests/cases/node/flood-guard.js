// Report: michaeldegroot/socket-anti-spam#32
// Bug: A heartbeat is stored under each socket's id. Disconnecting clears its interval but does not
//   delete the entry, and the dead timer still has the socket as its argument.
// Holder: heartbeats
// Weight: ClientSocket | Timeout
'use strict';
const { EventEmitter } = require('events');
const { fixed, text } = require('./rounds');

const heartbeats = {};

class ClientSocket extends EventEmitter {
  id = text(20);
  connected = true;
  score = 0;
  handshake = { headers: { cookie: text(1400), 'user-agent': text(120) }, url: text(80) };

  disconnect() {
    this.connected = false;
    this.emit('disconnect');
  }
}

function decayScore(socket) {
  socket.score = Math.max(0, socket.score - 1);
}

function stopHeart(socket) {
  clearInterval(heartbeats[socket.id].interval);
  if (fixed) delete heartbeats[socket.id];
}

function protect(server) {
  server.on('connection', (socket) => {
    heartbeats[socket.id] = { interval: setInterval(decayScore, 4000, socket) };
    socket.on('message', () => socket.score++);
    socket.on('disconnect', () => stopHeart(socket));
  });
}

const server = new EventEmitter();
protect(server);

exports.round = () => {
  for (let i = 0; i < 1400; i++) {
    const socket = new ClientSocket();
    server.emit('connection', socket);
    socket.emit('message', 'hello');
    socket.disconnect();
  }
};
