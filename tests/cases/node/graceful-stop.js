// Report: hunterloftis/stoppable#30
// Bug: A shutdown helper counts requests for each socket, and forgets a socket when a connection
//   that it saw closes. A multiplexing server gives each request a stream socket of its own, which
//   is never announced as a connection, so its entry stays with the request.
// Holder: pendingSockets | counts | MultiplexServer.pendingSockets
// Weight: StreamSocket | Request | Response | Buffer | ArrayBuffer | JSArrayBufferData
const { EventEmitter } = require('events');
const { fixed, bytes, text } = require('./rounds');

class Connection extends EventEmitter {}
class Response extends EventEmitter {}

class StreamSocket extends EventEmitter {
  constructor(connection) {
    super();
    this.connection = connection;
  }
}

class Request {
  constructor(socket) {
    this.socket = socket;
    this.headers = { path: '/api/items', cookie: text(600) };
    this.body = bytes(1500);
    socket.request = this;
  }
}

class MultiplexServer extends EventEmitter {
  serve(streams) {
    const connection = new Connection();
    this.emit('connection', connection);
    for (let i = 0; i < streams; i++) {
      const socket = new StreamSocket(connection);
      socket.response = new Response();
      this.emit('request', new Request(socket), socket.response);
      socket.emit('close');
    }
    connection.emit('close');
  }
}

function makeStoppable(server) {
  const counts = new Map();
  server.pendingSockets = counts;

  function watch(socket) {
    counts.set(socket, 0);
    socket.once('close', () => counts.delete(socket));
  }

  server.on('connection', watch);
  server.prependListener('request', ({ socket }, response) => {
    if (fixed && !counts.has(socket)) watch(socket);
    counts.set(socket, counts.get(socket) + 1);
    response.once('finish', () => counts.set(socket, counts.get(socket) - 1));
  });
  return server;
}

const server = makeStoppable(new MultiplexServer());
server.on('request', (request, response) => response.emit('finish'));

exports.round = () => {
  for (let i = 0; i < 80; i++) server.serve(10);
};
