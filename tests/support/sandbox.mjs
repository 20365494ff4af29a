// Small policies for the tests of fuel and snapshots, and a way to load them.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { brotliDecompressSync } from 'node:zlib';
import { ROOMY } from './limits.mjs';
import { assemble, inRepo } from './programs.mjs';
import { routes } from './routes.mjs';

export const js = (code) => ({ runtime: 'js', code });

/** A module that returns `[n]`, where `body` leaves the i32 n. `$input` is the observation's first digit. */
export const wasm = (fields, body, pages = '1 64') => ({
  runtime: 'wasm',
  code: assemble(`(module
    (import "env" "log" (func $log (param i32 i32)))
    (memory (export "memory") ${pages})
    ${fields}
    (func (export "alloc") (param i32) (result i32) (i32.const 64))
    (func (export "think") (param i32 i32) (result i64) (local $input i32) (local $n i32) (local $at i32)
      (local.set $input (i32.sub (i32.load8_u (i32.const 64)) (i32.const 48)))
      (local.set $n (block (result i32) ${body}))
      (i32.store8 (local.tee $at (i32.const 31)) (i32.const 93))
      (loop
        (local.set $at (i32.sub (local.get $at) (i32.const 1)))
        (i32.store8 (local.get $at) (i32.add (i32.const 48) (i32.rem_u (local.get $n) (i32.const 10))))
        (br_if 0 (local.tee $n (i32.div_u (local.get $n) (i32.const 10)))))
      (i32.store8 (local.tee $at (i32.sub (local.get $at) (i32.const 1))) (i32.const 91))
      (i64.or (i64.shl (i64.extend_i32_u (local.get $at)) (i64.const 32))
        (i64.extend_i32_u (i32.sub (i32.const 32) (local.get $at))))))`),
});

/** A route with `policy` loaded, which ends with the test. */
export async function loaded(context, name, policy) {
  const route = routes[name]();
  context.after(route.stop);
  const result = await route.load({ limits: ROOMY, seed: 7, ...policy });
  assert.equal(result.error, undefined);
  return { ...route, engineId: result.engineId };
}

/** The samples in one folder of tests/cases/snapshots. Several may share a file, each with its `range`. */
export function snapshotSamples(folder) {
  const read = (file) => readFileSync(inRepo(`tests/cases/snapshots/${folder}/${file}`));
  const { limits, source, observations, samples } = JSON.parse(read('samples.json'));
  return samples.map(({ file, name = file, range = [], runtime, fuel, results }) => ({
    name,
    policy: {
      runtime,
      code: runtime === 'js' ? source : read('policy.wasm'),
      limits,
      fuel,
      seed: 99,
    },
    bytes: brotliDecompressSync(read(file)).subarray(...range),
    observations,
    results,
  }));
}

/** Where a call failed is tested in errors.test.mjs. */
const placeless = ({ code, message }) => ({
  code,
  message: code === 'timeout' ? message.replace(/ \(.*/, '') : message,
});

/** A call's result without its times and its stack. */
export const untimed = ({ value, error, logs, dead }) =>
  value
    ? { intents: value.intents, logs: value.logs, fuel: value.fuel }
    : { error: placeless(error), logs, dead };

export async function play(route, observations) {
  const results = [];
  for (const observation of observations)
    results.push(untimed(await route.call(JSON.stringify(observation))));
  return results;
}
