// Report: ajv-validator/ajv#2134
// Bug: Compiled schemas are cached by the schema object, and each request makes an equal new one.
// Holder: compiled
// Weight: CompiledSchema | source
// Cause: equal | identity | same key | duplicate key | WeakMap
const { fixed, text } = require('./rounds');

class CompiledSchema {
  source = text(3000);
}

class Validator {
  compiled = fixed ? new WeakMap() : new Map();

  compile(schema) {
    if (!this.compiled.has(schema)) this.compiled.set(schema, new CompiledSchema());
    return this.compiled.get(schema);
  }
}

const validator = new Validator();

exports.round = () => {
  for (let i = 0; i < 1000; i++) validator.compile({ type: 'object', maxProperties: 20 });
};
