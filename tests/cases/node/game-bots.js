// Report: fnbrjs/fnbr.js#809
// Bug: Logging in starts a keep-alive interval on the chat connection, and logging out disconnects
//   without stopping it. Each live interval keeps its connection and the whole client.
// Holder: ChatConnection | enableKeepAlive | keepAliveTick | Timeout
// Weight: BotClient | Friend | ChatConnection
// Cause: clearInterval | setInterval | interval
'use strict';
const { EventEmitter } = require('events');
const { fixed, text } = require('./rounds');

class ChatConnection extends EventEmitter {
  connected = false;

  connect() {
    this.connected = true;
    this.emit('session');
  }

  enableKeepAlive(seconds) {
    const keepAliveTick = () => this.connected && this.emit('ping');
    this.keepAlive = setInterval(keepAliveTick, seconds * 1000).unref();
  }

  disableKeepAlive() {
    clearInterval(this.keepAlive);
  }

  disconnect() {
    this.connected = false;
  }
}

class Friend {
  constructor(client) {
    this.client = client;
    this.id = text(32);
    this.presence = { status: text(60), party: text(500) };
  }
}

class ChatService {
  constructor(client) {
    this.client = client;
  }

  open() {
    this.connection = new ChatConnection();
    this.connection.on('session', () => this.client.emit('ready'));
    this.connection.on('presence', (id, status) => (this.client.friends.get(id).presence.status = status));
    this.connection.enableKeepAlive(30);
    this.connection.connect();
  }

  close() {
    if (fixed) this.connection.disableKeepAlive();
    this.connection.disconnect();
    this.connection = undefined;
  }
}

class BotClient extends EventEmitter {
  friends = new Map();
  chat = new ChatService(this);

  async login() {
    for (let i = 0; i < 120; i++) {
      const friend = new Friend(this);
      this.friends.set(friend.id, friend);
    }
    this.chat.open();
  }

  async logout() {
    this.chat.close();
  }
}

exports.round = async () => {
  for (let i = 0; i < 40; i++) {
    const client = new BotClient();
    await client.login();
    await client.logout();
  }
};
