// Report: MatrixAI/Polykey#598
// Bug: Each connection and stream takes a child logger with a name of its own. A logger keeps its
//   children strongly, so the agent's logger keeps the loggers of everything that has ended.
// Holder: loggers | Logger.loggers
// Weight: Logger
const { fixed, text } = require('./rounds');

class Logger {
  loggers = new Map();
  handlers = new Set();

  constructor(key, parent) {
    this.key = key;
    this.parent = parent;
    this.path = parent ? `${parent.path}.${key}` : key;
  }

  getChild(key) {
    const known = fixed ? this.loggers.get(key)?.deref() : this.loggers.get(key);
    if (known) return known;
    const child = new Logger(key, this);
    this.loggers.set(key, fixed ? new WeakRef(child) : child);
    if (fixed) collected.register(child, { siblings: this.loggers, key });
    return child;
  }

  info(message, path = this.path) {
    for (const handler of this.handlers) handler(path, message);
    this.parent?.info(message, path);
  }
}

const collected = new FinalizationRegistry(({ siblings, key }) => {
  if (!siblings.get(key)?.deref()) siblings.delete(key);
});

class PeerConnection {
  constructor(id, logger) {
    this.id = id;
    this.logger = logger;
  }

  async call(streamId, method) {
    this.logger.getChild(`stream ${streamId}`).info(method);
  }
}

class ConnectionManager {
  connections = new Map();

  constructor(logger) {
    this.logger = logger;
  }

  async ping(id) {
    const connection = new PeerConnection(id, this.logger.getChild(`connection ${id}`));
    this.connections.set(id, connection);
    await connection.call(0, 'hello');
    await connection.call(4, 'ping');
    this.connections.delete(id);
  }
}

const manager = new ConnectionManager(new Logger('agent').getChild('network'));

exports.round = async () => {
  for (let i = 0; i < 1200; i++) await manager.ping(text(32));
};
