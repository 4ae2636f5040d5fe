// Writes before.heapsnapshot, commits every fault that V8 can show, and writes after.heapsnapshot.
const v8 = require("v8");

class Visit {
    constructor(id) {
        this.id = id;
        this.page = Buffer.alloc(1000, "page").toString();
    }
}

class Tracker {
    visits = [];
}

globalThis.tracker = new Tracker();
v8.writeHeapSnapshot("before.heapsnapshot");
for (let i = 0; i < 5000; i++) tracker.visits.push(new Visit(i));
v8.writeHeapSnapshot("after.heapsnapshot");
