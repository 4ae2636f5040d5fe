// Report: anthropics/anthropic-sdk-typescript#895
// Bug: Each request adds an arrow function to the caller's long-lived AbortSignal and never takes it
//   off. The function shares its scope with the request's options, so every body stays too.
// Holder: shutdown | Agent | AbortSignal | fetchWithTimeout
// Cause: removeEventListener | abort listener | listener
'use strict';
const { setMaxListeners } = require('events');
const { fixed, text } = require('./rounds');

async function transport(url, init) {
  await null;
  return { status: 200, length: init.body.length };
}

class ApiClient {
  timeout = 600_000;

  post(path, payload, { signal }) {
    const init = { method: 'POST', headers: { 'x-request-id': text(24) }, body: JSON.stringify(payload), signal };
    return this.fetchWithTimeout(`/v1/${path}`, init, new AbortController());
  }

  async fetchWithTimeout(url, { signal, ...options }, controller) {
    const forward = () => controller.abort();
    signal.addEventListener('abort', forward);
    const timer = setTimeout(() => controller.abort(), this.timeout);
    const attempt = () => transport(url, { ...options, signal: controller.signal });
    try {
      return await attempt();
    } finally {
      clearTimeout(timer);
      if (fixed) signal.removeEventListener('abort', forward);
    }
  }
}

class Agent {
  client = new ApiClient();
  shutdown = new AbortController();

  constructor() {
    setMaxListeners(0, this.shutdown.signal);
  }

  ask(content) {
    return this.client.post('messages', { messages: [{ role: 'user', content }] }, { signal: this.shutdown.signal });
  }
}

const agent = new Agent();

exports.round = async () => {
  for (let i = 0; i < 200; i++) await agent.ask(text(18_000));
};
