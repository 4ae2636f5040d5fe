// Report: nats-io/nats.js#433
// Bug: During an outage every dial races against one promise that settles only when the client
//   connects. Each race leaves a reaction on it, which keeps the failed attempt and its transport.
// Holder: connectPromise | ProtocolHandler.connectPromise
// Weight: PromiseReaction | Promise | Transport | ConnectionError
// Cause: race | reaction | pending | settle | unsettled | never resolve
const { fixed, text } = require('./rounds');

class ConnectionError extends Error {}

class Transport {
  constructor(server) {
    this.server = server;
    this.headers = ['authorization', 'cookie', 'sec-websocket-key', 'user-agent']
      .map((name) => ({ name, value: text(600) }));
  }

  async connect() {
    await null;
    throw new ConnectionError(`${this.server} refused the connection`);
  }
}

class ProtocolHandler {
  constructor(server) {
    this.server = server;
    this.expectConnection();
  }

  expectConnection() {
    this.connectPromise = new Promise((resolve) => {
      this.markConnected = resolve;
    });
  }

  async dial() {
    if (fixed) this.expectConnection();
    const transport = new Transport(this.server);
    this.transport = transport;
    await Promise.race([transport.connect(), this.connectPromise]);
    this.markConnected();
  }

  async reconnect(attempts) {
    for (let i = 0; i < attempts; i++) {
      try {
        return await this.dial();
      } catch (error) {
        this.lastError = error;
      }
    }
  }
}

const connection = { protocol: new ProtocolHandler('broker-1') };

exports.round = () => connection.protocol.reconnect(600);
