// Report: yjs/y-websocket#30
// Bug: A connection's ping interval is not cleared when it closes, and keeps it and its document.
// Holder: sendPing
// Weight: SharedDocument | doc | updates
// Cause: timer | interval | clearInterval
// Innocent: timerListMap | timerListQueue
const { EventEmitter } = require('events');
const { fixed, text } = require('./rounds');

class SharedDocument {
  updates = Array.from({ length: 10 }, () => text(1000));
}

function setUpConnection(connection) {
  const doc = new SharedDocument();
  const pinger = setInterval(function sendPing() {
    connection.emit('ping', doc.updates.length);
  }, 3_600_000);
  connection.on('close', () => {
    if (fixed) clearInterval(pinger);
  });
}

exports.round = () => {
  for (let i = 0; i < 300; i++) {
    const connection = new EventEmitter();
    setUpConnection(connection);
    connection.emit('close');
  }
};
