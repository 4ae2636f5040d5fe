// Many leaks at once, each in a variable of its own. It writes 1.heapsnapshot and 2.heapsnapshot
// with the group of leaks that its argument names.
"use strict";
const { AsyncLocalStorage } = require("async_hooks");
const { randomBytes } = require("crypto");
const { EventEmitter, on, setMaxListeners } = require("events");
const { PassThrough, Readable, Writable } = require("stream");
const v8 = require("v8");
const vm = require("vm");

const text = (length) => randomBytes(length / 2).toString("hex");
const times = (count, action) => Array.from({ length: count }, action);

class Job {
    payload = text(8000);
}

// Each function returns one step of its leak.
const groups = {
    waiting: [
        () => {
            const replies = new EventEmitter();
            return () => replies.once(text(20), Job.prototype.valueOf.bind(new Job()));
        },
        () => {
            const stop = new AbortController();
            setMaxListeners(0, stop.signal);
            return (job = new Job()) => stop.signal.addEventListener("abort", () => job);
        },
        () => {
            function expire() {}
            return () => setTimeout(expire.bind(new Job()), 1e7);
        },
        () => {
            let tail = new Promise((resolve) => (globalThis.begin = resolve));
            return (job = new Job()) => (tail = tail.then(() => job));
        },
        () => {
            const shutdown = new Promise(() => {});
            return (job = new Job()) => shutdown.then(() => job);
        },
        () => {
            const calls = new Map();
            return (job = new Job()) =>
                new Promise((resolve) => calls.set(text(20), { resolve })).then(() => job);
        },
        () => {
            const slow = new Writable({ objectMode: true, write() {} });
            return () => slow.write(new Job());
        },
        () => {
            const unread = new PassThrough({ objectMode: true });
            return () => unread.write(new Job());
        },
        () => {
            const feed = new Readable({ objectMode: true, read() {} });
            return () => feed.push(new Job());
        },
    ],
    heavy: [
        () => {
            const storage = new AsyncLocalStorage();
            function poll() {}
            return () => storage.run(new Job(), () => setInterval(poll, 2e7));
        },
        () => {
            const prefixes = [];
            return () => prefixes.push(text(8000).slice(0, 20));
        },
        () => {
            const headers = [];
            return () => headers.push(Buffer.alloc(8000).subarray(0, 8));
        },
        () => {
            const tasks = [];
            return () => {
                const upload = text(8000);
                const size = (() => upload.length)();
                tasks.push({ status: () => size });
            };
        },
        () => {
            const warnings = [];
            function warn() {
                warnings.push(new Error("made here"));
            }
            return () => warn.call(new Job());
        },
        () => {
            const plugins = [];
            let count = 0;
            return () => ++count % 20 || plugins.push(vm.runInNewContext("() => {}"));
        },
        () => {
            const compiled = new Map();
            return () => compiled.set({}, new Job());
        },
    ],
    containers: [
        () => {
            async function* collect() {
                const results = [];
                for (;;) yield results.push(new Job());
            }
            const collector = collect();
            return () => collector.next();
        },
        () => {
            const sessions = new Map();
            return () => sessions.set(text(20), new Job());
        },
        () => {
            const peers = new Map();
            return (job = new Job()) => {
                const peer = new EventEmitter().on("data", () => job).on("data", () => {});
                peers.set(text(20), peer);
            };
        },
        () => {
            let seen = new Set();
            return () => (seen = seen.add(text(8000)));
        },
        () => {
            const byName = {};
            return () => (byName[text(20)] = new Job());
        },
        () => {
            function View() {}
            View.prototype.parts = [];
            return () => new View().parts.push(new Job());
        },
        () => {
            const byTopic = new Map([["news", []]]);
            return () => byTopic.get("news").push(new Job());
        },
        () => {
            let send = () => {};
            return (job = new Job(), wrapped = send) => (send = () => wrapped(job));
        },
        () => {
            let history = null;
            return () => (history = { previous: history, job: new Job() });
        },
        () => {
            const rooms = new Map();
            return () => times(40, () => rooms.set(text(20), new Set()));
        },
        () => {
            const slots = [];
            return () => times(1000, () => slots.push(null));
        },
    ],
    suspended: [
        () => {
            async function retry(job) {
                await new Promise((resolve) => setTimeout(resolve, 1e7));
                return job;
            }
            return () => retry(new Job());
        },
        () => {
            const ready = new Promise(() => {});
            async function send(job) {
                await ready;
                return job;
            }
            return () => send(new Job());
        },
        () => {
            const cursors = [];
            function* rows(job) {
                yield job;
                return job;
            }
            return () => cursors[cursors.push(rows(new Job())) - 1].next();
        },
        () => {
            const output = new PassThrough().setMaxListeners(0);
            return () => Object.assign(new PassThrough(), { job: new Job() }).pipe(output);
        },
        () => {
            const target = new EventTarget();
            setMaxListeners(0, target);
            return (job = new Job()) => target.addEventListener("change", () => job);
        },
        () => {
            let source;
            const body = new ReadableStream({ start: (controller) => (source = controller) });
            return () => body && source.enqueue(new Job());
        },
        () => {
            const bus = new EventEmitter();
            const messages = on(bus, "message");
            return () => messages && bus.emit("message", new Job());
        },
        () => {
            const hooks = [];
            return (job = new Job()) => hooks.push(() => job);
        },
    ],
    wrapped: [
        () => {
            const registry = new FinalizationRegistry(() => {});
            return (job = new Job()) => registry.register(job, { job });
        },
        () => {
            const details = new WeakMap();
            const owners = [];
            return () => details.set(owners[owners.push({}) - 1], new Job());
        },
        () => {
            let output = "";
            return () => (output += text(8000));
        },
        () => {
            let model = {};
            return () => (model = new Proxy(model, { job: new Job() }));
        },
        () => {
            let handler = () => {};
            return () => (handler = handler.bind(new Job()));
        },
        () => {
            let scope = {};
            return () => (scope = Object.create(scope, { job: { value: new Job() } }));
        },
        () => {
            const watched = [];
            return () => times(200, () => watched.push(new WeakRef({})));
        },
        () => {
            const connections = new Set();
            return () => connections.add(Object.assign(new Job(), { state: "closed" }));
        },
    ],
};

async function main() {
    globalThis.steps = groups[process.argv[2]].map((start) => start());
    for (const [index, count] of [100, 300].entries()) {
        times(count, () => globalThis.steps.forEach((step) => step()));
        await new Promise(setImmediate);
        v8.writeHeapSnapshot(`${index + 1}.heapsnapshot`);
    }
    process.exit();
}

main();
