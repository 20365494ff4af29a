// Saving a policy and putting it back.

import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { describe, test } from 'node:test';
import { configure, engineId, loadPolicy } from 'playerthree/policy';
import { ROOMY } from '../support/limits.mjs';
import { inRepo } from '../support/programs.mjs';
import { js, loaded, play, snapshotSamples, wasm } from '../support/sandbox.mjs';

const when = (input, code) =>
  `(if (i32.eq (local.get $input) (i32.const ${input})) (then ${code}))`;
const bump = (get) => `(i32.add ${get} (local.get $input))`;
const NUMBERS = `(type $number (func (result i32)))
  (func $one (result i32) (i32.const 1)) (func $two (result i32) (i32.const 2)) (elem declare func $one $two $log)`;
const REMEMBERS = js(`
  let inits = 0, history = [];
  const counter = (function* () { for (let n = 0; ; n++) yield n; })();
  function init() { inits++; }
  function think(obs) {
    if (obs === 9) for (;;) history.push(new Array(1e5).fill(0));
    history.push({ ['key' + obs]: 'x'.repeat(obs * 1e5), roll: Math.random() });
    log(history.length, counter.next().value);
    return [inits, history.map((entry) => [Object.keys(entry), entry.roll])];
  }`);

// Each gives something else in the second half, unless the first half's state is all there.
const POLICIES = {
  'JS state, growth and the random generator': REMEMBERS,
  'unexported globals of every type': wasm(
    `${NUMBERS} (table 1 1 funcref) (global $a (mut i32) (i32.const 1)) (global $b (mut i64) (i64.const -1)) (global $c (mut f32) (f32.const 0))
     (global $d (mut f64) (f64.const 0)) (global $e (mut v128) (v128.const i64x2 0 0)) (global $f (mut funcref) (ref.func $one))`,
    `(global.set $a ${bump('(global.get $a)')}) (global.set $b (i64.shl (global.get $b) (i64.const 9)))
     (global.set $c (f32.add (global.get $c) (f32.const 100))) (global.set $d (f64.add (global.get $d) (f64.const 1000)))
     (global.set $e (i32x4.replace_lane 3 (global.get $e) ${bump('(i32x4.extract_lane 3 (global.get $e))')}))
     ${when(2, '(global.set $f (ref.func $two))')} (table.set (i32.const 0) (global.get $f))
     (global.get $a) (i32.wrap_i64 (i64.popcnt (global.get $b))) i32.add (i32.trunc_f32_s (global.get $c)) i32.add
     (i32.trunc_f64_s (global.get $d)) i32.add (i32x4.extract_lane 3 (global.get $e)) i32.add (call_indirect (type $number) (i32.const 0)) i32.mul`,
  ),
  'table.set and table.grow': wasm(
    `${NUMBERS} (table $t 3 50 funcref) (elem (i32.const 0) $one $one $one)`,
    `${when(2, '(table.set (i32.const 0) (ref.func $two)) (table.set (i32.const 1) (ref.null func)) (table.set (i32.const 2) (ref.func $log))')}
     ${when(4, '(call_indirect (param i32 i32) (i32.const 64) (i32.const 1) (i32.const 2))')}
     (table.grow (ref.func $two) (local.get $input)) (i32.mul (i32.const 100) (call_indirect (type $number) (i32.const 0))) i32.add
     (i32.mul (i32.const 1000) (ref.is_null (table.get (i32.const 1)))) i32.add (call_indirect (type $number) (i32.const 3)) i32.add`,
  ),
  'data.drop': wasm(
    '(data $early "a") (data $late "b")',
    `${when(2, '(data.drop $early)')} ${when(4, '(memory.init $early (i32.const 99) (i32.const 0) (i32.const 1))')}
     ${when(5, '(memory.init $late (i32.const 99) (i32.const 0) (i32.const 1)) (data.drop $late)')} (i32.load8_u (i32.const 99))`,
  ),
  'elem.drop': wasm(
    `${NUMBERS} (table 1 1 funcref) (elem $kept func $two)`,
    `${when(2, '(elem.drop $kept)')} (table.init $kept (i32.const 0) (i32.const 0) (i32.const 1)) (i32.const 1)`,
  ),
  'two memories that grow, and initial data that is erased': wasm(
    '(memory $second 1 30) (data (i32.const 8192) "x")',
    `${when(2, '(i32.store8 (i32.const 8192) (i32.const 0))')} (drop (memory.grow (i32.const 1)))
     (i32.store $second (i32.mul (memory.grow $second (i32.const 1)) (i32.const 65536)) (local.get $input))
     (i32.load $second (i32.const 65536)) (i32.mul (memory.size) (i32.const 1000)) i32.add (i32.load8_u (i32.const 8192)) i32.add`,
  ),
  'constructors, which do not run again': wasm(
    `(global $sum (mut i32) (i32.const 0)) (data $once "a")
     (func (export "_initialize") (memory.init $once (i32.const 99) (i32.const 0) (i32.const 1)) (data.drop $once))`,
    `(global.set $sum ${bump('(global.get $sum)')}) (i32.add (global.get $sum) (i32.load8_u (i32.const 99)))`,
  ),
  'a start function and init, which do not run again': wasm(
    `(global $runs (mut i32) (i32.const 0)) (data $once "a") (start $start) (export "playerthree:start" (func $start))
     (func $start (global.set $runs (i32.add (global.get $runs) (i32.const 1))))
     (func (export "init") (param i32 i32) (memory.init $once (i32.const 99) (i32.const 0) (i32.const 1)) (data.drop $once))`,
    '(call $start) (global.get $runs)',
  ),
};
const [BEFORE, AFTER] = [
  [1, 2, 3],
  [4, 5, 6],
];

for (const fuel of [undefined, 1e9]) {
  describe(fuel ? 'with fuel' : 'with CPU time', () => {
    for (const [name, policy] of Object.entries(POLICIES)) {
      test(name, async (context) => {
        const start = (route, seed = 7) => loaded(context, route, { ...policy, fuel, seed });
        const uninterrupted = await start('Node callSync');
        await play(uninterrupted, BEFORE);
        const expected = await play(uninterrupted, AFTER);
        assert.notDeepEqual(await play(await start('Node callSync'), AFTER), expected);

        const original = await start('Node call');
        await play(original, BEFORE);
        const snapshot = await original.snapshot();
        assert.deepEqual(await play(original, AFTER), expected, 'taking it changes nothing');
        await original.restore(snapshot);
        assert.deepEqual(await play(original, AFTER), expected, 'going back');

        const other = await start('C', 99);
        await other.restore(snapshot);
        assert.ok(snapshot.equals(await other.snapshot()));
        assert.deepEqual(await play(other, AFTER), expected, 'in another process');
      });
    }
  });
}

for (const name of ['C', 'Node call']) {
  describe(name, () => {
    test('a restore revives a dead instance, which has no snapshot of its own', async (context) => {
      const route = await loaded(context, name, REMEMBERS);
      const snapshot = await route.snapshot();
      const expected = await play(route, AFTER);
      assert.equal((await route.call('9')).dead, true);
      await assert.rejects(route.snapshot(), {
        code: 'invalid',
        reason: /dead instance.*memory_limit/,
      });
      await route.restore(snapshot);
      assert.deepEqual(await play(route, AFTER), expected);
      assert.equal((await route.call('1')).dead, false);
    });

    test('a snapshot that is damaged or belongs elsewhere is refused, and nothing changes', async (context) => {
      const from = async (policy) => (await loaded(context, 'Node call', policy)).snapshot();
      const [route, good] = [await loaded(context, name, REMEMBERS), await from(REMEMBERS)];
      const flipped = (at) => Buffer.from(good).fill(good[at] ^ 1, at, at + 1);
      await play(route, BEFORE);
      const before = await route.snapshot();
      for (const [bytes, reason] of [
        [Buffer.alloc(0), /not a snapshot of one policy/],
        [good.subarray(0, 10), /damaged/],
        [good.subarray(0, -1), /damaged/],
        [Buffer.concat([good, Buffer.of(0)]), /damaged/],
        ...[9, 60, good.length >> 1, good.length - 1].map((at) => [flipped(at), /damaged/]),
        [await from(js(`${REMEMBERS.code} `)), /another artifact/],
        [await from(POLICIES['data.drop']), /another artifact/],
        [await from({ ...REMEMBERS, fuel: 1e9 }), /with fuel/],
        [await from({ ...REMEMBERS, limits: { ...ROOMY, memoryBytes: 32 << 20 } }), /other limits/],
      ]) {
        await assert.rejects(route.restore(bytes), { code: 'invalid', reason });
      }
      assert.ok(before.equals(await route.snapshot()));
    });
  });
}

for (const folder of readdirSync(inRepo('tests/cases/snapshots'))) {
  for (const { name: sample, policy, bytes, observations, results } of snapshotSamples(folder)) {
    for (const name of ['C', 'Node call']) {
      test(`${name} goes on from the sample ${sample} of ${folder}`, async (context) => {
        const route = await loaded(context, name, policy);
        await route.restore(bytes);
        assert.equal(JSON.stringify(await play(route, observations)), JSON.stringify(results));
      });
    }
  }
}

test('the engine id is not that of 0.1.0, which ran no constructors', () => {
  const old = JSON.parse(readFileSync(inRepo('tests/cases/snapshots/0.1.0/samples.json')));
  assert.notEqual(engineId, old.engineId);
});

test('its size does not follow the memory limit, and a restore needs no more of the cap', async (context) => {
  const { instance } = await loadPolicy('js', REMEMBERS.code, { ...ROOMY, memoryBytes: 1 << 30 });
  configure({ memoryCapBytes: 1 });
  context.after(() => configure({}));
  const snapshot = instance.snapshot();
  assert.ok(snapshot.length < 500_000, `${snapshot.length}`);
  instance.restore(snapshot);
  instance.dispose();
});

test('in Node it comes after the queued calls, and takes only bytes', async () => {
  const { instance } = await loadPolicy('js', 'let n = 0; const think = () => [++n]', ROOMY);
  const queued = [instance.call(0), instance.call(0)];
  const snapshot = instance.snapshot();
  queued.push(instance.call(0));
  instance.restore(snapshot);
  queued.push(instance.call(0));
  assert.deepEqual(
    (await Promise.all(queued)).map(({ value }) => value.intents[0]),
    [1, 2, 3, 3],
  );
  assert.throws(() => instance.restore('text'), { code: 'invalid', reason: /Uint8Array/ });
  instance.dispose();
  assert.throws(() => instance.restore(snapshot), { code: 'invalid', reason: /disposed/ });
});
