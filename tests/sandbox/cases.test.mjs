// Runs the table of policy cases through C and Node. `core/tests/policy_cases.rs` runs it through Rust.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, before, describe, test } from 'node:test';
import { assemble, inRepo } from '../support/programs.mjs';
import { routes } from '../support/routes.mjs';

const table = JSON.parse(readFileSync(inRepo('tests/cases/policies.json'), 'utf8'));

function expectError(result, { error, message = '' }) {
  assert.equal(result.error?.code, error, result.error?.message);
  assert.equal(result.ok, error === undefined);
  if (error === undefined) return;
  assert.ok(result.error.message.includes(message), result.error.message);
  assert.ok(Buffer.byteLength(result.error.message) <= 1024);
}

async function run(route, { source, wat, hex, limits, load = {}, calls = [], ...rest }) {
  const code = source ?? (wat === undefined ? Buffer.from(hex, 'hex') : assemble(wat));
  const loaded = await route.load({ ...rest, code, limits: { ...table.limits, ...limits } });
  expectError(loaded, load);
  assert.deepEqual(loaded.detail, load.detail);
  for (const expected of calls) {
    for (let made = 0; made < (expected.repeat ?? 1); made++) {
      const result = await route.call(expected.observation ?? '{}');
      const { intents, dropped = 0, logs, ms, cpuMs } = result.value ?? result;
      expectError(result, expected);
      assert.equal(result.dead, expected.dead ?? false);
      assert.deepEqual(intents, expected.intents);
      assert.equal(dropped, expected.dropped ?? 0);
      assert.deepEqual(logs, expected.logs ?? logs);
      assert.ok(ms >= 0 && cpuMs >= 0);
    }
  }
}

for (const [name, start] of Object.entries(routes)) {
  describe(name, () => {
    let route;
    before(() => (route = start()));
    after(() => route.stop());
    for (const policy of table.cases) test(policy.name, () => run(route, policy));
  });
}

describe('a large JS source, which is loaded from bytecode', () => {
  const PADDING = ' '.repeat(16 << 10);
  const hasRoom = ({ source, limits }) =>
    Buffer.byteLength(source + PADDING) <= { ...table.limits, ...limits }.maxArtifactBytes;
  let route;
  before(() => (route = routes.C()));
  after(() => route.stop());
  for (const policy of table.cases.filter(
    (each) => each.runtime === 'js' && each.source && hasRoom(each),
  )) {
    test(policy.name, () => run(route, { ...policy, source: policy.source + PADDING }));
  }

  test('has frozen templates', () => {
    const source = `function think() { const parts = ((given) => given)\`a\`; return [Object.isFrozen(parts), Object.isFrozen(parts.raw)]; }`;
    return run(route, {
      runtime: 'js',
      source: source + PADDING,
      calls: [{ intents: [true, true] }],
    });
  });

  test('whose bytecode would be many times its size still loads', () => {
    const source = `const inner = ${'() => '.repeat(20)}(${PADDING}1); function think() { return [String(inner).length]; }`;
    return run(route, { runtime: 'js', source, calls: [{ intents: [120 + PADDING.length + 3] }] });
  });
});
