/* Loads gcscope's agent into this thread of Node. The file is one expression, a function, which
 * gcscope calls either from a preloaded script or through the inspector.
 *
 * `library` is the agent in base64. `request` has `socket`, `sampleInterval` and `snapshotAtExit`,
 * and `isPreloaded` if the program has yet to start. */
(function loadAgent(require, library, request) {
    'use strict';
    const fs = require('fs');
    const path = require('path');
    const { threadId, resourceLimits } = require('worker_threads');
    const script = path.basename(process.argv[1] || '');

    /* Under `npm start`, the program to record is the one that npm starts. */
    function onlyRunsScripts() {
        const command = process.argv.slice(2).find((word) => !word.startsWith('-')) || 'install';
        return /^(npm|npx|yarn|pnpm|pnpx|corepack)(-cli|-[\d.]+)?(\.[cm]?js)?$/.test(script) &&
               !['install', 'i', 'ci', 'add', 'update'].includes(command);
    }

    /* The value of one of V8's flags that count megabytes, in bytes, or 0. The last one holds. */
    function sizeOf(flag) {
        const words = [...(process.env.NODE_OPTIONS || '').split(' '), ...process.execArgv];
        const given = words.map((word) => word.split('"').join('').split('='))
                           .filter(([name]) => name.split('_').join('-') === flag);
        return given.length ? (Number(given.pop()[1]) || 0) * 2 ** 20 : 0;
    }

    /* The file is gone again as soon as it is mapped. A folder may be read-only, or forbid code. */
    function load() {
        let failure;
        for (const parent of [process.env.TMPDIR, '/tmp', '/var/tmp', '/dev/shm', '.']) {
            let file;
            try {
                if (!parent)
                    continue;
                file = path.resolve(fs.mkdtempSync(`${parent}/gcscope-`), 'agent.node');
                fs.writeFileSync(file, library, 'base64');
                const addon = { exports: {} };
                process.dlopen(addon, file);
                return addon.exports;
            } catch (error) {
                failure = failure || error;
            } finally {
                if (file && fs.existsSync(file))
                    fs.unlinkSync(file);
                if (file)
                    fs.rmdirSync(path.dirname(file));
            }
        }
        throw new Error(`it could not load gcscope's agent from any folder: ${failure.message}`);
    }

    if (request.isPreloaded && (!fs.existsSync(request.socket) || (!threadId && onlyRunsScripts())))
        return;
    const agent = load();
    const name = process.execArgv.some((word) => /^(-[ep]+|--eval|--print)(=|$)/.test(word)) ||
                 !script || script.startsWith('[') ? 'node' : script;
    const onExit = () => agent.beforeExit();

    agent.start({
        ...request,
        name: threadId ? `worker ${threadId}` : name,
        version: `${process.versions.v8.split('.', 2).join('.')} (Node ${process.versions.node})`,
        v8Release: parseInt(process.versions.v8, 10),
        worker: threadId,
        oldLimit: sizeOf('--max-old-space-size') ||
                  (resourceLimits.maxOldGenerationSizeMb || 0) * 2 ** 20,
        semiSpace: sizeOf('--max-semi-space-size'),
        /* Returns the problem, or an empty string. */
        writeSnapshot(fd) {
            try {
                require('v8').writeHeapSnapshot(`/proc/self/fd/${fd}`);
                return '';
            } catch (error) {
                return String(error.message);
            }
        },
        leave: () => process.removeListener('exit', onExit),
    });
    /* One listener too many would make Node print a warning. */
    const mostListeners = process.getMaxListeners();
    if (!mostListeners || process.listenerCount('exit') < mostListeners)
        process.on('exit', onExit);
})
