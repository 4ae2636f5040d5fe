// Report: thibauts/node-castv2-client#29
// Bug: Each ping adds a once() listener for the answer. While the device is silent, they pile up.
// Holder: heartbeat | Heartbeat
// Weight: onPong | pong
// Cause: listener | subscri
const { EventEmitter } = require('events');
const { fixed } = require('./rounds');

class Heartbeat extends EventEmitter {
  waiting = false;

  ping() {
    if (fixed && this.waiting) return;
    this.waiting = true;
    const sentAt = new Date();
    this.once('pong', function onPong() {
      this.waiting = false;
      this.latency = Date.now() - sentAt;
    });
  }
}

const heartbeat = new Heartbeat().setMaxListeners(0);

exports.round = () => {
  for (let i = 0; i < 10_000; i++) heartbeat.ping();
};
