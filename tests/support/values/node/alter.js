// usage: node alter.js CHANGE SNAPSHOT
// Prints a snapshot of shop.js with one of the changes below.
'use strict';
const fs = require('fs');

const file = JSON.parse(fs.readFileSync(process.argv[3], 'utf8'));
const { nodes, edges, strings } = file;
const { node_fields: columns, node_types: [nodeTypes] } = file.snapshot.meta;
const [TYPE, NAME, SIZE, EDGE_COUNT, DETACHEDNESS] =
  ['type', 'name', 'self_size', 'edge_count', 'detachedness'].map((name) => columns.indexOf(name));
const EDGE_WIDTH = 3;

const firstEdges = new Map();
for (let node = 0, edge = 0; node < nodes.length; node += columns.length) {
  firstEdges.set(node, edge);
  edge += nodes[node + EDGE_COUNT] * EDGE_WIDTH;
}

// The position in `edges` of the target of a node's edge.
function slotOf(node, name) {
  let edge = firstEdges.get(node);
  while (edge < edges.length && strings[edges[edge + 1]] !== name) edge += EDGE_WIDTH;
  return edge + 2;
}
const shop = [...firstEdges.keys()].find((node) =>
  nodeTypes[nodes[node + TYPE]] === 'object' && strings[nodes[node + NAME]] === 'Shop');
const follow = (...names) => names.reduce((node, name) => edges[slotOf(node, name)], shop);

const CHANGES = {
  'first-is-itself': () => (edges[slotOf(follow('joined'), 'first')] = follow('joined')),
  'second-is-itself': () => (edges[slotOf(follow('joined'), 'second')] = follow('joined')),
  'small-table': () => (nodes[follow('orders', 'table') + SIZE] = 152),
  'huge-table': () => (nodes[follow('orders', 'table') + SIZE] = 40 + 56 * 2 ** 30),
  'detached-element': () => {
    const node = follow('pattern');
    nodes[node + TYPE] = nodeTypes.indexOf('native');
    nodes[node + NAME] = strings.push('<div id="cart">') - 1;
    nodes[node + DETACHEDNESS] = 2;
  },
  none: () => {},
};
CHANGES[process.argv[2]]();
process.stdout.write(JSON.stringify(file));
