// A program that holds many policies, for tests/process/capacity.test.mjs. It answers each line of JSON, whose
// `action` is one of those below, with the `count` of its policies and any `error` or `intents`.

import { createInterface } from 'node:readline';
import { configure, loadPolicy } from 'playerthree/policy';
import { ROOMY } from '../support/limits.mjs';

const LIMITS = { ...ROOMY, memoryBytes: 1 << 30 };
const [policies, memories] = [[], []];

const actions = {
  /** Stops at the first failure. */
  async load({ runtime, hex, times }) {
    const code = Buffer.from(hex, 'hex');
    for (let made = 0; made < times; made++) {
      const { instance, error } = await loadPolicy(runtime, code, LIMITS);
      if (error) return { error };
      policies.push(instance);
    }
    return {};
  },
  call({ index, observation }) {
    const { value, error } = policies[index].callSync(observation);
    return { intents: value?.intents, error };
  },
  /** Starts a call on a worker, and does not wait for it. */
  begin({ index, observation }) {
    policies[index].call(observation);
  },
  workers: ({ amount }) => configure({ workers: amount }),
  restore: ({ index }) => policies[index].restore(policies[index].snapshot()),
  /** Frees all but the first `amount`. */
  keep: ({ amount }) => policies.splice(amount).forEach((policy) => policy.dispose()),
  /** Makes about `amount` mappings of the game's own. */
  map({ amount }) {
    while (2 * memories.length < amount)
      memories.push(new WebAssembly.Memory({ initial: 1, maximum: 2 }));
  },
  cap: ({ amount }) => configure({ memoryCapBytes: amount }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  const reply = await actions[request.action](request);
  process.stdout.write(`${JSON.stringify({ ...reply, count: policies.length })}\n`);
}
