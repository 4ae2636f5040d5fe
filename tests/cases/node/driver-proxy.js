// Report: lodash/lodash#3465
// Bug: Long responses are truncated before they are logged, and the logger keeps its recent records.
//   A truncated text is a V8 sliced string, which keeps the whole response alive.
// Holder: records | Logger
// Cause: sliced | slice | substring | parent string
'use strict';
const { fixed, nextId, text } = require('./rounds');

function truncate(string, length) {
  if (string.length <= length) return string;
  const head = string.slice(0, length - 3);
  return `${fixed ? Buffer.from(head).toString() : head}...`;
}

class Logger {
  records = [];
  maxRecords = 10_000;

  log(level, prefix, message) {
    this.records.push({ id: nextId(), level, prefix, message });
    if (this.records.length > this.maxRecords) this.records.shift();
  }
}

class DeviceProxy {
  constructor(logger) {
    this.logger = logger;
  }

  async command(name) {
    this.logger.log('debug', 'proxy', `Sending ${name}`);
    const body = text(name === 'screenshot' ? 120_000 : 40);
    this.logger.log('debug', 'proxy', `Device answered: ${truncate(body, 150)}`);
    return body.length;
  }
}

const proxy = new DeviceProxy(new Logger());

exports.round = async () => {
  for (let i = 0; i < 35; i++) {
    for (const name of ['find', 'click', 'screenshot']) await proxy.command(name);
  }
};
