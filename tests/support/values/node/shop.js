// usage: node shop.js plain|numbers SNAPSHOT
// One of each kind of value that is no collection, for tests/e2e/values_node.bats.
'use strict';
const v8 = require('v8');

const flat = (text) => JSON.parse(JSON.stringify(text));
const secret = (number) => flat(`hush-${number * 7919}`);

function makeCounter(step, label) {
  return function count() {
    return [step, label];
  };
}

class Order {
  #code = 7;

  constructor(number) {
    this.customer = { city: flat(['Köln', '京都', 'Oslo'][number % 3]) };
    this.quantity = number;
    this.price = number + 0.5;
    this.lines = [flat(`line ${number}`)];
  }

  get code() {
    return this.#code;
  }
}

class Gift {
  sku = flat('G-1');
}
// V8 names this prototype Gift.
class Card extends Gift {}
Card.prototype.wrapping = flat('w'.repeat(9000));

class Shop {
  constructor() {
    this.gift = new Gift();
    this.orders = new Map(Array.from({ length: 30 }, (_, i) => [`order ${i}`, new Order(i)]));
    this.orders.get('order 17').lines.push(flat('x'.repeat(50000)));
    this.tokens = { [secret(1)]: flat('first') };
    this.accounts = [];
    this.accounts[4000000123] = flat('last');
    this.accounts[987654321] = flat('earlier');
    this.counter = makeCounter(3, flat('visits'));
    for (const note of [flat('kept in a block')]) this.reminder = () => note;
    this.pattern = /a+b/;
    this.joined = flat('the left half, ') + flat('and the right half');
    this.piece = flat('a text from which a part is cut').slice(2, 20);
    this.justFits = flat('y'.repeat(1024));
    this.tooLong = flat('z'.repeat(1025));
    this.smile = flat('\u{1f600}');
  }
}

globalThis.Card = Card;
globalThis.shop = new Shop();
v8.writeHeapSnapshot(process.argv[3], { exposeNumericValues: process.argv[2] === 'numbers' });
