// A save is a snapshot that carries its JS engine, so that it outlives an upgrade of the library.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { describe, test } from 'node:test';
import { configure } from 'playerthree/policy';
import { ROOMY } from '../support/limits.mjs';
import { inRepo } from '../support/programs.mjs';
import { js, loaded, play, snapshotSamples, wasm } from '../support/sandbox.mjs';

const ENGINE = readFileSync(inRepo('core/src/sandbox/js/engine.wasm'));
const JS = js('let sum = 0; const think = (obs) => (log(obs), log(sum), [(sum += obs)]);');
const WASM = wasm(
  '(global $sum (mut i32) (i32.const 0))',
  '(global.set $sum (i32.add (global.get $sum) (local.get $input))) (global.get $sum)',
);
const PATCHED = { ...ROOMY, memoryBytes: 8 << 20, maxLogLines: 1 };

for (const [name, otherName] of [
  ['C', 'Node call'],
  ['Node call', 'C'],
]) {
  describe(name, () => {
    for (const policy of [JS, WASM]) {
      test(`a ${policy.runtime} save plays on in another process, under other limits`, async (context) => {
        const original = await loaded(context, name, policy);
        await play(original, [1, 2]);
        const [save, snapshot] = [await original.save(), await original.snapshot()];
        const carried = policy === JS ? ENGINE.length : 0;
        assert.equal(save.includes(ENGINE), policy === JS);
        assert.ok(save.length - snapshot.length - carried < 64);
        const expected = await play(original, [3, 4]);

        const resumed = await loaded(context, otherName, { ...policy, limits: PATCHED });
        await resumed.restore(save);
        const rollback = await resumed.snapshot();
        assert.deepEqual(await play(resumed, [3, 4]), expected);
        await resumed.restore(rollback);
        assert.ok(save.equals(await resumed.save()));
      });
    }

    test('a save that is damaged or belongs elsewhere is refused, and nothing changes', async (context) => {
      const from = async (policy) => (await loaded(context, 'Node call', policy)).save();
      const [route, good] = [await loaded(context, name, JS), await from(JS)];
      const flipped = (at) => Buffer.from(good).fill(good[at] ^ 1, at, at + 1);
      await play(route, [1]);
      const before = await route.snapshot();
      for (const [bytes, reason] of [
        [flipped(0), /not a snapshot of one policy/],
        [good.subarray(0, -ENGINE.length), /damaged/],
        ...[33, 1000, good.length - 1000].map((at) => [flipped(at), /damaged/]),
        [await from(WASM), /another artifact/],
      ]) {
        await assert.rejects(route.restore(bytes), { code: 'invalid', reason });
      }
      assert.ok(before.equals(await route.snapshot()));
    });

    test("a policy keeps another release's engine through rollbacks and its next save", async (context) => {
      const { policy, bytes, observations, results } = snapshotSamples('saves-1').find(
        (sample) => sample.name === 'js-other-engine',
      );
      const route = await loaded(context, name, policy);
      const onOwnEngine = await route.snapshot();
      await route.restore(bytes);
      const rollback = await route.snapshot();
      assert.ok(rollback.length < 500_000, `${rollback.length}`);
      await route.restore(onOwnEngine);
      assert.deepEqual((await play(route, [1]))[0].logs, ['turn 0']);
      await route.restore(rollback);
      assert.ok(bytes.equals(await route.save()));
      assert.equal(JSON.stringify(await play(route, observations)), JSON.stringify(results));

      const fresh = await loaded(context, name, policy);
      await assert.rejects(fresh.restore(rollback), {
        code: 'invalid',
        reason: /another JS engine/,
      });
    });
  });
}

test('a save with a larger limit on memory needs its own share of the cap', async (context) => {
  const large = await loaded(context, 'C', { ...JS, limits: { ...ROOMY, memoryBytes: 1 << 30 } });
  const route = await loaded(context, 'Node call', JS);
  configure({ memoryCapBytes: 512 << 20 });
  context.after(() => configure({}));
  await assert.rejects(route.restore(await large.save()), {
    code: 'host_error',
    reason: /memory cap/,
  });
  assert.deepEqual((await play(route, [1]))[0].intents, [1]);
});
