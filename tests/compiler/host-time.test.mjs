// Without fuel, compiled code takes over whenever a worker has it ready.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { describe, test } from 'node:test';
import { ROOMY } from '../support/limits.mjs';
import { inRepo } from '../support/programs.mjs';
import { routes } from '../support/routes.mjs';
import { loaded, play } from '../support/sandbox.mjs';
import {
  codeMappings,
  FICKLE,
  load,
  newEdition,
  playUntilCompiled,
  RISKY,
  ticks,
  WALKER,
} from './hot-policies.mjs';

/** Without workers and without fuel, nothing is compiled. */
async function interpreterWith(context, policy) {
  const route = routes.C();
  context.after(route.stop);
  await route.setWorkers(0);
  await load(route, policy);
  return route;
}

test('without workers a hot policy stays in the interpreter', async (context) => {
  const route = await interpreterWith(context, newEdition(WALKER));
  const before = codeMappings(route.process.pid);
  await play(route, ticks(0, 200));
  assert.deepEqual(codeMappings(route.process.pid), before);
});

for (const name of ['C', 'Node call']) {
  describe(name, () => {
    test('outputs are those of the interpreter, also after a restart and a restore', async (context) => {
      const policy = newEdition(WALKER);
      const route = await loaded(context, name, policy);
      const early = await playUntilCompiled(route);
      const later = ticks(early.length, early.length + 20);
      const [snapshot, save] = [await route.snapshot(), await route.save()];
      const interpreter = await interpreterWith(context, policy);
      assert.deepEqual(early, await play(interpreter, ticks(0, early.length)));
      const expected = await play(interpreter, later);
      assert.deepEqual(await play(route, later), expected);

      const fresh = await loaded(context, 'C', policy);
      for (const [restored, bytes] of [
        [route, snapshot],
        [route, snapshot],
        [fresh, save],
        [interpreter, snapshot],
      ]) {
        await restored.restore(bytes);
        assert.deepEqual(await play(restored, later), expected);
      }
      await load(route, policy);
      assert.deepEqual(await play(route, ticks(0, 10)), early.slice(0, 10));
    });

    test('compiled code keeps the limits, and names the same places', async (context) => {
      const policy = { ...newEdition(RISKY), limits: { ...ROOMY, memoryBytes: 1 << 20 } };
      const route = await loaded(context, name, policy);
      await playUntilCompiled(route);
      const hot = await route.snapshot();
      const interpreter = await interpreterWith(context, policy);
      for (const observation of [{ levels: 1e9 }, { isLost: true }]) {
        const [compiled, interpreted] = await Promise.all(
          [route, interpreter].map(async (each) => {
            const { value, error } = await each.call(JSON.stringify(observation));
            return [value?.intents, value?.logs, error];
          }),
        );
        assert.deepEqual(compiled, interpreted);
      }

      const full = await route.call('{"count":1e9}');
      assert.deepEqual([full.error.code, full.dead], ['memory_limit', true]);
      assert.match(full.error.stack[0], /^hoard \(.*:8:\d+\)$/);

      await load(route, { ...policy, limits: { ...policy.limits, msPerCall: 50 } });
      await route.restore(hot);
      const { error, dead } = await route.call('{"step":0}');
      assert.deepEqual([error.code, dead], ['timeout', true]);
      assert.match(error.stack.join(), /^spin \(.*:3:\d+\),think \(.*:29:\d+\)$/);
    });

    test('a function with a large native frame overflows at the same depth', async (context) => {
      const terms = Array.from({ length: 600 }, (_, n) => `y * ${n + 2}`).join(' + ');
      const policy = newEdition(`let depth;
        function dive(y, left) { depth++; const sum = ${terms}; if (left > 0) dive(y, left - 1); return sum + ${terms}; }
        function think({ levels = 100 }) {
          depth = 0;
          try { dive(0.37, levels); } catch (error) { return [error.name, depth]; }
          return [];
        }`);
      const route = await loaded(context, name, policy);
      const overflow = async () => (await play(route, [{ levels: 1e6 }]))[0].intents;
      const interpreted = await overflow();
      assert.equal(interpreted[0], 'InternalError');
      await playUntilCompiled(route);
      assert.deepEqual(await overflow(), interpreted);
    });

    test('a policy that keeps changing its types runs on', async (context) => {
      const route = await loaded(context, name, newEdition(FICKLE));
      const results = await playUntilCompiled(route);
      results.push(...(await play(route, ticks(results.length, results.length + 400))));
      const think = new Function(`${FICKLE}; return think;`)();
      assert.deepEqual(
        results.map(({ intents }) => intents),
        ticks(0, results.length).map(think),
      );
    });
  });
}

test('later instances of a source compile nothing more', async (context) => {
  const policy = newEdition(RISKY);
  const route = await loaded(context, 'C', policy);
  await playUntilCompiled(route);
  await route.shutDown();
  await route.setWorkers(0);
  const before = codeMappings(route.process.pid);
  for (let count = 0; count < 5; count++) {
    await load(route, policy);
    await play(route, ticks(0, 2));
    assert.deepEqual(codeMappings(route.process.pid), before);
  }
});

test('compiling goes on after the workers have been ended at every call', async (context) => {
  const policy = newEdition(WALKER);
  const route = await loaded(context, 'C', policy);
  for (const observation of ticks(0, 40)) {
    assert.equal((await play(route, [observation]))[0].error, undefined);
    await route.shutDown();
  }
  await load(route, newEdition(WALKER));
  await playUntilCompiled(route);
});

describe('a process can end with compiles queued', () => {
  // Each call takes longer than a policy needs to get warm, so a few lead to a plan.
  const sources = Array.from(
    { length: 6 },
    () => newEdition(`${FICKLE}\n${RISKY.replace('n < 8000', 'n < 400000')}`).code,
  );

  test('in C', async () => {
    const route = routes.C();
    for (const code of sources) {
      await load(route, { runtime: 'js', code });
      await play(route, ticks(0, 4));
    }
    route.stop();
    assert.deepEqual(await once(route.process, 'exit'), [0, null]);
  });

  for (const ending of ['', 'process.exit(0);']) {
    test(`in Node, ${ending ? 'by process.exit' : 'with nothing left to do'}`, () => {
      const script = `
        import { loadPolicy } from 'playerthree/policy';
        const load = (code) => loadPolicy('js', code, ${JSON.stringify(ROOMY)});
        const loads = await Promise.all(${JSON.stringify(sources)}.map(load));
        for (let call = 0; call < 4; call++) for (const { instance } of loads) instance.callSync({});
        ${ending}`;
      const { status, stderr } = spawnSync(process.execPath, ['--input-type=module'], {
        input: script,
        cwd: inRepo(''),
        encoding: 'utf8',
        timeout: 60_000,
      });
      assert.deepEqual([status, stderr], [0, '']);
    });
  }
});
