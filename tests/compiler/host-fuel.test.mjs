// With fuel, compiled code takes over at a call that is fixed by counts.

import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { ROOMY } from '../support/limits.mjs';
import { routes } from '../support/routes.mjs';
import { play } from '../support/sandbox.mjs';
import {
  CALLS_TO_SWITCH,
  FICKLE,
  FUEL,
  load,
  newEdition,
  ranCompiled,
  RISKY,
  ticks,
  WALKER,
} from './hot-policies.mjs';

const CALLS = CALLS_TO_SWITCH + 10;
const withFuel = (code) => ({ ...newEdition(code), fuel: FUEL });

// Each process takes seconds to compile the engine for fuel, so the tests share these.
const [node, c, cWithoutWorkers] = [routes['Node call'](), routes.C(), routes.C()];
const PEERS = { Node: node, C: c, 'C without workers': cWithoutWorkers };

before(async () => {
  await c.setWorkers(4);
  await cWithoutWorkers.setWorkers(0);
  await Promise.all(Object.values(PEERS).map((route) => load(route, withFuel(WALKER))));
});
after(() => Object.values(PEERS).forEach((route) => route.stop()));

async function playFromStart(route, policy, calls = CALLS) {
  await load(route, policy);
  return play(route, ticks(0, calls));
}

/** The first call that ran compiled code. All later ones must have too. */
function switchIn(results) {
  const first = results.findIndex((call) => ranCompiled(call, results[0]));
  assert.ok(first > 0 && first < CALLS_TO_SWITCH, `it switched at ${first}`);
  assert.ok(results.slice(first).every((call) => ranCompiled(call, results[0])));
  return first;
}

test('every call costs the same in each process and binding, whether or not the code is known', async () => {
  const policy = withFuel(WALKER);
  const expected = await playFromStart(node, policy);
  switchIn(expected);
  for (const [name, route] of Object.entries(PEERS)) {
    assert.deepEqual(await playFromStart(route, policy), expected, name);
    assert.deepEqual(await playFromStart(route, policy), expected, `${name}, again`);
  }
});

test("a manifest's rate of calls does not part Node from C, whose limits have none", async () => {
  const policy = { ...withFuel(WALKER), limits: { ...ROOMY, hz: 2 } };
  assert.deepEqual(await playFromStart(node, policy), await playFromStart(c, policy));
});

test('an instance is not affected by one that has met other values', async (context) => {
  const policy = withFuel(RISKY);
  const other = routes['Node callSync']();
  context.after(other.stop);
  await Promise.all([load(node, policy), load(other, policy)]);
  const results = [];
  for (const observation of ticks(0, CALLS)) {
    await play(other, [{ step: 0.5, count: 500 }]);
    results.push(...(await play(node, [observation])));
  }
  switchIn(results);
  assert.deepEqual(results, await playFromStart(c, policy));
});

test('ending the workers at any call changes no count', async () => {
  const policy = withFuel(WALKER);
  await load(c, policy);
  const results = [];
  for (const observation of ticks(0, CALLS)) {
    results.push(...(await play(c, [observation])));
    await c.shutDown();
  }
  assert.deepEqual(results, await playFromStart(node, policy));
});

describe('a restore leads to the same fuel and outputs', () => {
  const STAGES = {
    'while cold': () => 1,
    'while recording': (switchAt) => switchAt - 23,
    'while the code is awaited': (switchAt) => switchAt - 10,
    'just before the code is due': (switchAt) => switchAt - 1,
    'before the first compiled call': (switchAt) => switchAt,
    'after the switch': (switchAt) => switchAt + 5,
  };
  for (const [stage, callsBefore] of Object.entries(STAGES)) {
    test(stage, async () => {
      const policy = withFuel(WALKER);
      const expected = await playFromStart(node, policy);
      const taken = callsBefore(switchIn(expected));
      await playFromStart(node, policy, taken);
      const [snapshot, save] = [await node.snapshot(), await node.save()];
      // Neither C process has seen this source.
      for (const [route, bytes] of [
        [node, snapshot],
        [c, snapshot],
        [cWithoutWorkers, save],
      ]) {
        await load(route, policy);
        await route.restore(bytes);
        assert.deepEqual(await play(route, ticks(taken, CALLS)), expected.slice(taken));
      }
    });
  }

  test('with a rollback of three calls at every call', async () => {
    const policy = withFuel(WALKER);
    const expected = await playFromStart(c, policy);
    await load(node, policy);
    for (let tick = 0; tick + 3 <= CALLS; tick++) {
      const snapshot = await node.snapshot();
      assert.deepEqual(await play(node, ticks(tick, tick + 3)), expected.slice(tick, tick + 3));
      await node.restore(snapshot);
      assert.ok(Buffer.from(snapshot).equals(await node.snapshot()), `at ${tick}`);
      await play(node, ticks(tick, tick + 1));
    }
  });
});

test('a policy that keeps changing its types runs on, and in step', async () => {
  const policy = withFuel(FICKLE);
  const [expected, inC] = await Promise.all(
    [node, cWithoutWorkers].map((route) => playFromStart(route, policy, 400)),
  );
  assert.deepEqual(inC, expected);
  const think = new Function(`${FICKLE}; return think;`)();
  assert.deepEqual(
    expected.map(({ intents }) => intents),
    ticks(0, 400).map(think),
  );
});

for (const [name, route] of Object.entries({ Node: node, C: c })) {
  describe(`compiled code fails as the interpreter does, in ${name}`, () => {
    const usual = { ...withFuel(RISKY), limits: { ...ROOMY, memoryBytes: 1 << 20 } };

    /** What comes of `observation` in a cold instance, which must also come of it in a hot one. */
    async function inBoth(observation, policy = usual) {
      const outcome = async () => {
        const { value, error, logs, dead } = await route.call(JSON.stringify(observation));
        return { intents: value?.intents, logs: value?.logs ?? logs, error, dead };
      };
      await load(route, policy);
      const interpreted = await outcome();
      switchIn(await playFromStart(route, policy, CALLS_TO_SWITCH));
      return [interpreted, await outcome()];
    }

    test('an endless loop runs out of fuel, at its line', async () => {
      for (const { error, dead } of await inBoth({ step: 0 })) {
        assert.deepEqual([error.code, dead], ['timeout', true]);
        assert.match(error.stack.join(), /^spin \(.*:3:\d+\),think \(.*:29:\d+\)$/);
      }
    });

    test('the memory cap holds', async () => {
      // The collections on the way to the cap take more than the usual fuel.
      for (const { error, dead } of await inBoth({ count: 1e9 }, { ...usual, fuel: 10 * FUEL })) {
        assert.deepEqual([error.code, dead], ['memory_limit', true]);
        assert.match(error.stack.join(), /^hoard \(.*:8:\d+\),think \(.*:29:\d+\)$/);
      }
    });

    test('the stack overflows at the same depth', async () => {
      const [interpreted, compiled] = await inBoth({ levels: 1e9 });
      assert.deepEqual(interpreted.logs, ['InternalError']);
      assert.deepEqual(compiled, interpreted);
    });

    test('an error has the same stack', async () => {
      const [interpreted, compiled] = await inBoth({ isLost: true });
      assert.match(interpreted.error.stack.join(), /^reach \(.*:17:\d+\),survey \(.*:21:\d+\),/);
      assert.deepEqual(compiled, interpreted);
    });
  });
}
