// Report: fastify/fastify-routes-stats#96
// Bug: A plugin appends an entry for each request to a list that is emptied only when someone asks
//   for the statistics. Nobody asks, so the list grows with the traffic.
// Holder: observedEntries
// Weight: Measurement | Array | string
const { fixed, nextId } = require('./rounds');

class Measurement {
  constructor(name, startTime, duration) {
    this.name = name;
    this.startTime = startTime;
    this.duration = duration;
  }
}

class Server {
  hooks = { onRequest: [], onSend: [] };

  handle(method, route) {
    const request = { id: nextId(), method, route };
    for (const hook of this.hooks.onRequest) hook(request);
    for (const hook of this.hooks.onSend) hook(request);
  }
}

function statsPlugin(server) {
  let observedEntries = [];
  const totals = {};

  function fold() {
    for (const { name, duration } of observedEntries) {
      totals[name] ??= { count: 0, time: 0 };
      totals[name].count++;
      totals[name].time += duration;
    }
    observedEntries = [];
    return totals;
  }

  server.hooks.onRequest.push((request) => {
    request.startTime = performance.now();
  });
  server.hooks.onSend.push(({ method, route, startTime }) => {
    const duration = performance.now() - startTime;
    observedEntries.push(new Measurement([method, route].join('|'), startTime, duration));
    if (fixed && observedEntries.length >= 100) fold();
  });
  server.stats = fold;
}

const server = new Server();
statsPlugin(server);

exports.round = () => {
  const routes = ['/users/:id', '/orders', '/orders/:id/lines', '/health'];
  for (let i = 0; i < 18_000; i++) server.handle(i % 7 ? 'GET' : 'POST', routes[i % 4]);
};
