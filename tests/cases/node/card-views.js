// Report: vuejs/core#15070
// Bug: Rendering a slot opens a block in module state and then closes it. One slot throws, so
//   its block stays the current one for good. The root node of every later render is added to that
//   block, and keeps its request's app.
// Holder: currentBlock | blockStack
// Weight: VNode | ServerApp
const { fixed, text } = require('./rounds');

const blockStack = [];
let currentBlock = null;

function openBlock() {
  blockStack.push((currentBlock = []));
}

function closeBlock() {
  blockStack.pop();
  currentBlock = blockStack.at(-1) ?? null;
}

class VNode {
  constructor(app, tag, children) {
    this.app = app;
    this.tag = tag;
    this.children = children;
    this.dynamicChildren = null;
  }

  toString() {
    return `<${this.tag}>${this.children.join('')}</${this.tag}>`;
  }
}

function createNode(app, tag, children) {
  const node = new VNode(app, tag, children);
  currentBlock?.push(node);
  return node;
}

function renderSlot(app, tag, slot) {
  openBlock();
  let children;
  try {
    children = slot();
  } catch (error) {
    if (fixed) closeBlock();
    throw error;
  }
  const dynamicChildren = currentBlock;
  closeBlock();
  return Object.assign(createNode(app, tag, children), { dynamicChildren });
}

class ServerApp {
  constructor(payload) {
    this.payload = payload;
  }

  renderToString() {
    return String(renderSlot(this, 'section', () => [
      createNode(this, 'h2', [this.payload.title]),
      createNode(this, 'p', [this.payload.summary]),
    ]));
  }
}

let served = 0;

function respond() {
  const article = { title: text(40), summary: text(200), body: text(1400) };
  try {
    return new ServerApp(++served === 20 ? null : article).renderToString();
  } catch {
    return 'Internal error';
  }
}

exports.round = () => {
  for (let i = 0; i < 1000; i++) respond();
};
