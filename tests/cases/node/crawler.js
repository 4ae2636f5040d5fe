// Report: nodejs/node#31891
// Bug: An index keeps a short slice of each page, and each slice keeps its whole page.
// Holder: ids
// Cause: slice | substring
const { fixed, text } = require('./rounds');

class Index {
  ids = [];

  add(page) {
    const id = page.slice(100, 120);
    this.ids.push(fixed ? Buffer.from(id).toString() : id);
  }
}

const index = new Index();

exports.round = () => {
  for (let i = 0; i < 30; i++) index.add(text(100_000));
};
