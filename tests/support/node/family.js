// Starts a worker thread and a child process, each of which calls gc() a different number of times.
const { Worker, isMainThread } = require('worker_threads');

function collect(times) {
    for (let i = 0; i < times; i++)
        globalThis.gc();
}

if (!isMainThread) {
    collect(2);
} else if (process.argv[2] === 'child') {
    collect(3);
} else {
    collect(1);
    new Worker(__filename, { resourceLimits: { maxOldGenerationSizeMb: 64 } });
    require('child_process').fork(__filename, ['child']);
}
