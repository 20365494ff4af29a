// Budgets in counted work.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { describe, test } from 'node:test';
import { loadPolicy } from 'playerthree/policy';
import { ROOMY } from '../support/limits.mjs';
import { routes } from '../support/routes.mjs';
import { js, loaded, play, untimed, wasm } from '../support/sandbox.mjs';

const PLENTY = 1e9;
const WORKER = js(`
  const seen = new Map();
  function think(obs) {
    for (const unit of obs.units) seen.set(unit.id, { ...unit, roll: Math.random() });
    log(seen.size);
    return [...seen.values()].sort((a, b) => a.roll - b.roll).slice(0, 3).map((unit) => unit.id + Math.sin(unit.x));
  }`);
const world = (count) => ({
  units: Array.from({ length: count }, (_, id) => ({ id: `u_${id}`, x: id / 3, kind: 'scout' })),
});
const WORLDS = [8, 300, 20, 560, 8].map(world);
const COUNTER = wasm(
  '',
  '(local.set $n (i32.mul (local.get $input) (i32.const 1000))) (loop (br_if 0 (local.tee $n (i32.sub (local.get $n) (i32.const 1))))) (i32.const 1)',
);
const timeout = (fuel) => ({ code: 'timeout', message: `over the budget of ${fuel} fuel` });

test('counts are the same in every process and binding, and under load', async (context) => {
  const run = async (name) => [
    await play(await loaded(context, name, { ...WORKER, fuel: PLENTY }), WORLDS),
    await play(await loaded(context, name, { ...COUNTER, fuel: PLENTY }), [1, 5]),
  ];
  const expected = await run('C');
  assert.ok(expected.flat().every(({ fuel }) => fuel > 1000));
  assert.equal(expected[1][1].fuel - expected[1][0].fuel, 4000 * 5);
  const busy = Array.from({ length: availableParallelism() }, () =>
    spawn('sh', ['-c', 'while :; do :; done']),
  );
  context.after(() => busy.forEach((child) => child.kill()));
  for (const name of Object.keys(routes)) assert.deepEqual(await run(name), expected, name);
});

test('peers share an engine id', async (context) => {
  const [c, node] = [
    await loaded(context, 'C', COUNTER),
    await loaded(context, 'Node call', COUNTER),
  ];
  assert.match(c.engineId, /^\d+\.\d+\.\d+\+[0-9a-f]{16}$/);
  assert.equal(c.engineId, node.engineId);
});

test('equal values cost the same, however they were written', async (context) => {
  const policy = { ...js('const think = (obs) => [obs]'), fuel: PLENTY };
  const cost = async (ask) => untimed(await ask(await loaded(context, 'C', policy)));
  const plain = await cost((route) => route.call('{"1":"a","b":[1,"a"],"c":{}}'));
  assert.deepEqual(
    await cost((route) => route.call('{"b":{"x":"lost"}, "c":{}, "b":[1.0,"\\u0061"], "1":"a"}')),
    plain,
  );
  const writes = [
    ['object'],
    ['json', 'b', '[1e0,"a"]'],
    ['object', 'c'],
    ['end'],
    ['string', '1', 'a'],
    ['end'],
  ];
  assert.deepEqual(await cost((route) => route.write(writes)), plain);
});

for (const name of ['C', 'Node call']) {
  describe(name, () => {
    test('a call may use all of its fuel, and no more', async (context) => {
      const heavy = js(
        'function think() { let sum = 0; for (let i = 0; i < 20000; i++) sum += i; return [sum]; }',
      );
      for (const policy of [COUNTER, heavy]) {
        const call = async (fuel) =>
          (await play(await loaded(context, name, { ...policy, fuel }), [3]))[0];
        const first = await call(PLENTY);
        assert.deepEqual(await call(first.fuel), first);
        assert.deepEqual(await call(first.fuel - 1), {
          error: timeout(first.fuel - 1),
          logs: [],
          dead: true,
        });
      }
    });

    test('fuel takes the place of CPU time, and stops built-ins too', async (context) => {
      const limits = { ...ROOMY, msPerCall: 1 };
      const slow = js('function think() { for (let i = 0; i < 1e6; i++); return []; }');
      assert.deepEqual(
        (await play(await loaded(context, name, { ...slow, limits, fuel: PLENTY }), [0]))[0]
          .intents,
        [],
      );
      for (const spin of [
        'for (;;);',
        '/(a+)+b/.test("a".repeat(60))',
        'new Array(2 ** 31).join("")',
      ]) {
        const route = await loaded(context, name, {
          ...js(`function think() { ${spin} }`),
          fuel: 5e6,
        });
        assert.deepEqual((await play(route, [0]))[0].error, timeout(5e6), spin);
      }
    });

    test('loading gets ten times the fuel', async (context) => {
      const route = routes[name]();
      context.after(route.stop);
      const start =
        '(func $start (local i32) (local.set 0 (i32.const 1000)) (loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1)))))) (start $start)';
      const load = async (fuel) =>
        (await route.load({ ...wasm(start, '(i32.const 0)'), limits: ROOMY, fuel })).error;
      assert.equal(await load(501), undefined);
      assert.deepEqual(await load(500), timeout(5000));
    });

    test('a policy without fuel reports none', async (context) => {
      assert.equal((await play(await loaded(context, name, COUNTER), [1]))[0].fuel, undefined);
    });

    test('NaNs are canonical, and relaxed SIMD is deterministic', async (context) => {
      const zero = '(f32.convert_i32_s (local.get $input))';
      const lanes = '(i8x16.splat (i32.add (local.get $input) (i32.const 17)))';
      for (const [body, expected] of [
        [`(i32.reinterpret_f32 (f32.div ${zero} ${zero}))`, 0x7fc00000],
        [
          `(i8x16.extract_lane_u 0 (i8x16.relaxed_swizzle (v128.const i32x4 -1 -1 -1 -1) ${lanes}))`,
          0,
        ],
      ]) {
        assert.deepEqual(
          (await play(await loaded(context, name, { ...wasm('', body), fuel: PLENTY }), [0]))[0]
            .intents,
          [expected],
        );
      }
    });

    test('call depth is counted, and tail calls add none', async (context) => {
      const fields = `(global $depth (mut i32) (i32.const 0))
        (func $down (global.set $depth (i32.add (global.get $depth) (i32.const 1))) (call $down))
        (func $nothing (call $log (i32.const 0) (i32.const 0)))
        (func $loop (param i32) (result i32) (call $nothing)
          (if (local.get 0) (then (return_call $loop (i32.sub (local.get 0) (i32.const 1))))) (global.get $depth))`;
      const body =
        '(if (local.get $input) (then (global.set $depth (i32.const 0)) (call $down))) (call $loop (i32.const 200000))';
      const [first, depth, second, again] = await play(
        await loaded(context, name, { ...wasm(fields, body), fuel: PLENTY }),
        [1, 0, 1, 0],
      );
      assert.deepEqual(first, {
        error: { code: 'threw', message: 'RuntimeError: call stack exhausted' },
        logs: [],
        dead: false,
      });
      assert.deepEqual([second, again], [first, depth]);
      // Each frame counts as 128 bytes, two operands and two results, below the one of `think`.
      assert.ok(Math.abs(depth.intents[0] - (6 << 20) / 192) < 10, `${depth.intents}`);
    });

    test('values that blocks give count towards a frame', async (context) => {
      const [types, zeros, drops] = [
        'v128',
        '(local.get 0)',
        '(global.set $sum (i64x2.add (global.get $sum)))',
      ].map((text) => text.concat(' ').repeat(64));
      const merged = `(if (result ${types}) (global.get $flag) (then ${zeros}) (else ${zeros.replaceAll('0', '1')}))`;
      const fields = `(global $flag (mut i32) (i32.const 0)) (global $sum (mut v128) (v128.const i64x2 0 0))
        (func $down (param v128 v128) ${merged.repeat(3)} (call $down (local.get 1) (local.get 0)) ${drops.repeat(3)})`;
      const route = await loaded(context, name, {
        ...wasm(fields, '(call $down (global.get $sum) (v128.const i64x2 1 1)) (i32.const 0)'),
        fuel: PLENTY,
      });
      assert.deepEqual((await route.call('0')).error, {
        code: 'threw',
        message: 'RuntimeError: call stack exhausted',
        stack: ['down'],
      });
    });

    test('JS recursion ends at a counted depth', async (context) => {
      const policy = js(
        'function think() { let depth = 0; const down = () => { depth++; down(); }; try { down(); } catch {} return [depth]; }',
      );
      const [counted] = await play(await loaded(context, name, { ...policy, fuel: PLENTY }), [0]);
      assert.ok(counted.intents[0] > 500);
      assert.deepEqual(
        (await play(await loaded(context, name, policy), [0]))[0].intents,
        counted.intents,
      );
    });
  });
}

test('fuel out of range is refused', async (context) => {
  for (const fuel of [0, -1, 1.5, 1e10 + 1, '5']) {
    await assert.rejects(loadPolicy('js', WORKER.code, ROOMY, { fuel }), {
      code: 'invalid',
      reason: /fuel/,
    });
  }
  const route = routes.C();
  context.after(route.stop);
  assert.match(
    (await route.load({ ...WORKER, limits: ROOMY, fuel: 1e10 + 1 })).error.message,
    /^fuel: must be from 1 to 10000000000/,
  );
});
