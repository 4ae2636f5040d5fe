// Report: callstackincubator/react-native-harness#143
// Bug: The harness records each promise with the stack that made it, and drops the record when the
//   promise settles. The app abandons promises that never settle, so their records stay for good.
// Holder: pendingRecords
// Weight: PromiseRecord | stack | string
const { fixed, nextId } = require('./rounds');

class PromiseRecord {
  constructor(id, test) {
    this.id = id;
    this.test = test;
    this.createdAt = Date.now();
    this.stack = new Error('created here').stack;
  }
}

function installTracker() {
  const pendingRecords = new Map();
  const collected = new FinalizationRegistry((id) => pendingRecords.delete(id));
  const tracker = { currentTest: null, pending: () => [...pendingRecords.values()].slice(0, 10) };

  tracker.Promise = class TrackedPromise extends Promise {
    constructor(executor) {
      const id = nextId();
      pendingRecords.set(id, new PromiseRecord(id, tracker.currentTest));
      const settling = (settle) => (value) => {
        pendingRecords.delete(id);
        settle(value);
      };
      super((resolve, reject) => executor(settling(resolve), settling(reject)));
      if (fixed) collected.register(this, id);
    }
  };
  return tracker;
}

const tracker = installTracker();

class Spinner {
  animateTo(angle) {
    this.angle = angle;
    return new tracker.Promise((resolve) => {
      this.finish = resolve;
    });
  }
}

function runTest(name) {
  tracker.currentTest = name;
  const spinner = new Spinner();
  for (let frame = 0; frame < 60; frame++) spinner.animateTo(frame * 6);
  spinner.finish();
}

exports.round = () => {
  for (let i = 0; i < 35; i++) runTest(`shows the spinner ${nextId()}`);
};
