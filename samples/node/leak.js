// A chat server whose memory grows. Each session subscribes to a room and is never unsubscribed, so
// the room keeps every closed session, and its buffer, alive. docs/node.md finds that.
//
// It writes before.heapsnapshot and after.heapsnapshot. With the argument "fixed" it unsubscribes.
'use strict';
const EventEmitter = require('node:events');
const v8 = require('node:v8');

class Room extends EventEmitter {}

class Session {
    outbox = new Array(128).fill(0);
}

const lobby = new Room().setMaxListeners(0);
const fixed = process.argv.includes('fixed');

function serve(sessions) {
    for (let i = 0; i < sessions; i++) {
        const session = new Session();
        const deliver = text => session.outbox.push(text);
        lobby.on('announce', deliver);
        if (fixed) lobby.off('announce', deliver);
    }
}

globalThis.lobby = lobby;
serve(1000);
v8.writeHeapSnapshot('before.heapsnapshot');
serve(4000);
v8.writeHeapSnapshot('after.heapsnapshot');
