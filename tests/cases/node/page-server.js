// Report: nodejs/node#9668
// Bug: Each keep-alive connection has a parser, which still refers to its last request after the
//   reply is sent. So every idle connection keeps a finished request and the state stored on it.
// Holder: incoming | Parser.incoming | Parser
// Weight: IncomingRequest | Reply | locals | timeline | Post | string
// Innocent: routes
const { EventEmitter } = require('events');
const { fixed, text, nextId } = require('./rounds');

class IncomingRequest {
  constructor(socket, url) {
    this.socket = socket;
    this.url = url;
    this.reply = new Reply();
  }
}

class Reply extends EventEmitter {
  locals = {};

  end() {
    this.emit('finish');
  }
}

class Parser {
  incoming = null;

  parse(socket, line) {
    this.incoming = new IncomingRequest(socket, line.split(' ')[1]);
    return this.incoming;
  }
}

class ProxySocket {
  id = nextId();
  parser = new Parser();
}

class Server {
  connections = new Set();
  routes = new Map();

  accept() {
    const socket = new ProxySocket();
    this.connections.add(socket);
    return socket;
  }

  receive(socket, line) {
    const request = socket.parser.parse(socket, line);
    if (fixed) request.reply.once('finish', () => { socket.parser.incoming = null; });
    this.routes.get(request.url)(request, request.reply);
  }
}

class Post {
  id = nextId();
  html = text(600);
}

const server = new Server();
server.routes.set('/home', (request, reply) => {
  reply.locals.timeline = Array.from({ length: 60 }, () => new Post());
  reply.end();
});

// The proxies in front open more connections as the day goes on, and rightly keep them open.
exports.round = () => {
  for (let i = 0; i < 60; i++) {
    const socket = server.accept();
    for (let n = 0; n < 3; n++) server.receive(socket, 'GET /home HTTP/1.1');
  }
};
