// usage: node compare.js plain|numbers SNAPSHOT TRUTH
// Checks that `gcscope inspect` gives the contents that fill.js printed. A value may be missing
// only where V8 is known to leave it out, and none may be wrong or extra.
'use strict';
const assert = require('assert');
const { execFileSync } = require('child_process');
const fs = require('fs');

const [mode, snapshotPath, truthPath] = process.argv.slice(2);
const hasNumbers = mode === 'numbers';
const V8_STRING_LIMIT = 1024;
const UNKNOWN = '(unknown)';

function ask(command, ...words) {
  const all = [command, snapshotPath, ...words, '--format', 'json', '--limit', '0'];
  return JSON.parse(execFileSync('gcscope', all, { maxBuffer: 2 ** 30 })).rows;
}

const tags = new Map(ask('objects', 'Item', '--fields', 'tag').map((row) => [row.id, row.tag]));

// What gcscope says of a key or a value. Only its type tells null from what is not recorded.
function seen(id, type, value) {
  if (tags.has(id)) return tags.get(id);
  return value === null && type !== '(null)' ? UNKNOWN : String(value);
}

const isSmall = ({ type, text }) => type === 'number' && Object.is(Number(text) | 0, Number(text));
const isConstant = ({ type }) => ['boolean', 'null', 'undefined'].includes(type);
// V8 sometimes boxes a small integer or copies a slice, so these say only what it may leave out.
const mayLackSlot = (value) => isSmall(value) || isConstant(value);
const mayLackText = ({ type, text }) =>
  type === 'bigint' || (type === 'number' ? !hasNumbers : text.startsWith('slice '));

function fits(found, value, mayBeUnknown = mayLackText(value)) {
  const { text } = value;
  const isCut = text.length > V8_STRING_LIMIT;
  if (found === UNKNOWN) return mayBeUnknown;
  return found === (isCut ? `${text.slice(0, V8_STRING_LIMIT)}…` : text);
}

const keyOf = (row) => seen(row.key_id, row.key_type, row.name);
const valueOf = (row) => seen(row.id, row.type, row.value);

// The rows must be the entries in order, less some that leave no edge. An unknown row fits more
// than one entry, so this follows every position that the rows so far may have led to.
function checkInOrder(rows, entries) {
  const fitsSlot = (found, value) => fits(found, value, mayLackText(value) || mayLackSlot(value));
  const withSkips = (positions) => {
    const all = new Set(positions);
    for (const at of all) if (entries[at]?.every(mayLackSlot)) all.add(at + 1);
    return [...all];
  };
  let positions = withSkips([0]);
  for (const row of rows) {
    const matches = (at) => at < entries.length && row.every((half, i) => fitsSlot(half, entries[at][i]));
    const next = withSkips(positions.filter(matches).map((at) => at + 1));
    assert(next.length > 0, `${JSON.stringify(row)} is not ${JSON.stringify(entries[positions[0]])}`);
    positions = next;
  }
  assert(positions.includes(entries.length), 'the last entries are missing');
}

// Returns the values of the rows that are no entry.
function checkByKey(rows, entries, nameOf, mayBeLeftOut = () => false) {
  const values = new Map(rows.map((row) => [keyOf(row), valueOf(row)]));
  assert.strictEqual(values.size, rows.length, 'a key is listed twice');
  for (const [key, value] of entries) {
    const name = nameOf(key);
    const isRight = values.has(name) ? fits(values.get(name), value) : mayBeLeftOut(value);
    assert(isRight, `${name} is ${values.get(name)}, and not ${value.text}`);
    values.delete(name);
  }
  return [...values.values()];
}

const propertyName = ({ type, text }) => (type === 'symbol' ? `<symbol ${text.slice(7, -1)}>` : text);

const CHECKS = {
  map: (rows, entries) => checkInOrder(rows.map((row) => [keyOf(row), valueOf(row)]), entries),
  set: (rows, entries) => checkInOrder(rows.map((row) => [valueOf(row)]), entries),
  'weak map': (rows, entries) => assert.deepEqual(checkByKey(rows, entries, propertyName), []),
  'weak set': (rows, entries) =>
    assert.deepEqual(rows.map(valueOf).sort(), entries.map(([key]) => key.text).sort()),
  array(rows, entries) {
    const mayBeLeftOut = (value) => isSmall(value) && !hasNumbers;
    const holes = checkByKey(rows, entries, ({ text }) => `[${text}]`, mayBeLeftOut);
    assert(holes.every((hole) => hole === UNKNOWN && !hasNumbers), 'a hole has a value');
    const indices = rows.map((row) => Number(row.name.slice(1, -1)));
    assert.deepEqual(indices, indices.toSorted((a, b) => a - b));
  },
  'number array': (rows, entries) =>
    assert.deepEqual(checkByKey(rows, entries, ({ text }) => `[${text}]`, () => true), []),
  dictionary: (rows, entries) => assert.deepEqual(checkByKey(rows, entries, propertyName), []),
  'fast object'(rows, entries) {
    CHECKS.dictionary(rows, entries);
    assert.deepEqual(rows.map(keyOf), entries.map(([key]) => propertyName(key)));
  },
};

const found = [];
for (const row of ask('inspect', 'Samples', '--depth', '2', '--length', '5000')) {
  if (row.depth === 0) found.push({ summary: row.value, rows: [] });
  else found.at(-1).rows.push(row);
}
const truth = JSON.parse(fs.readFileSync(truthPath, 'utf8'));
assert.strictEqual(found.length, truth.length);
truth.forEach(({ kind, entries }, index) => {
  const { summary, rows } = found[index];
  try {
    CHECKS[kind](rows, entries);
  } catch (error) {
    throw new Error(`sample ${index}, a ${kind}: ${error.message}`);
  }
  const [, isLowerBound, digits] = /^(at least )?([\d,]+) e/.exec(summary) ?? [];
  const count = Number(digits?.replaceAll(',', ''));
  const length = kind === 'array' ? Number(entries.at(-1)?.[0].text ?? -1) + 1 : entries.length;
  assert(!digits || (isLowerBound ? count <= length : count === length), `${index}: ${summary}`);
});
console.log(`${truth.length} collections, ${truth.flatMap(({ entries }) => entries).length} entries`);
