// A server that keeps 1,000 Ticket and some Buffers, and allocates on a timer. It prints "ready", and
// "request" if anyone calls its port. With "spin" it never returns to the event loop, with "signal"
// it has a use for SIGUSR1, and with "read" or "exec" it first waits in such a call for its input.
const fs = require('fs');

class Ticket {
    constructor(number) {
        this.number = number;
    }
}

globalThis.tickets = Array.from({ length: 1000 }, (_, number) => new Ticket(number));
globalThis.buffers = Buffer.alloc(20 << 20);
const recent = [];

function work() {
    for (let i = 0; i < 500; i++)
        recent[i] = new Array(200).fill(i);
}

const mode = process.argv[2];
if (mode === 'signal')
    process.on('SIGUSR1', () => console.log('signalled'));
process.on('SIGTERM', () => process.exit(42));
require('net').createServer(() => console.log('request')).listen(0, '127.0.0.1', () => {
    fs.writeSync(1, 'ready\n');
    if (mode === 'read')
        fs.readSync(0, Buffer.alloc(1));
    if (mode === 'exec')
        require('child_process').execSync('read line', { stdio: 'inherit' });
    while (mode === 'spin')
        work();
    setInterval(work, 10);
});
