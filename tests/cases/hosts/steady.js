// The 8 MB that a healthy service needs. Some of it looks like a leak, but none of it grows.
'use strict';
const { text } = require('./rounds');

class SteadyProduct {
  name = text(24);
  description = text(1900);
}

const steadyProducts = new Map();
const steadyTranslations = {};
const steadyVisits = [];
const steadyRoutes = [];

for (let id = 0; id < 1500; id++) {
  steadyProducts.set(id, new SteadyProduct());
  steadyTranslations[`key${text(20)}`] = text(1400);
  steadyVisits.push({ id, address: text(1200) });
}
for (let i = 0; i < 40; i++) {
  const template = text(30_000);
  steadyRoutes.push(() => template);
}

module.exports = { steadyProducts, steadyTranslations, steadyVisits, steadyRoutes };
