// A tiny wasm policy that counts, traps or works on request. tests/c/embedding/probe.h names its inputs.

import { wasm } from './sandbox.mjs';

const MOVE = '[{"kind":"move","x":3}]';
const on = (character, code) =>
  `(if (i32.eq (local.get $input) (i32.const ${character.charCodeAt(0) - 48})) (then ${code}))`;

export const INPUT = { next: 0, traps: [1, 2, 3, 4], spin: 6 };

export const PROBE_MEMORY_BYTES = 1 << 20;

export const probe = wasm(
  `(global $count (mut i32) (i32.const 0))
   (global $tiny (mut f64) (f64.const 0x1p-1022))
   (global $noise (mut i32) (i32.const 1))
   (data (i32.const 32) ${JSON.stringify(MOVE)})
   (func $recurse (result i32) (i32.add (call $recurse) (i32.const 1)))
   (func $work (param $len i32) (local $at i32) (local $left i32)
     (loop (if (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 1))) (local.get $len)) (then
       (local.set $left (i32.add (i32.mul (local.get $left) (i32.const 10))
         (i32.sub (i32.load8_u offset=64 (local.get $at)) (i32.const 48))))
       (br 1))))
     (local.set $left (i32.mul (local.get $left) (i32.const 1000)))
     (loop
       (local.set $at (i32.add (i32.mul (local.get $at) (local.get $at)) (local.get $left)))
       (br_if 0 (local.tee $left (i32.sub (local.get $left) (i32.const 1)))))
     (global.set $noise (local.get $at)))`,
  `${on('1', '(br 1 (i32.load (i32.const 0x7000000)))')}
   ${on('2', 'unreachable')}
   ${on('3', '(br 1 (i32.div_u (i32.const 1) (i32.load (i32.const 60))))')}
   ${on('4', '(br 1 (call $recurse))')}
   ${on('5', '(call $work (local.get 1))')}
   ${on('6', '(loop (br 0))')}
   ${on('7', '(br 1 (i64.ne (i64.reinterpret_f64 (f64.div (global.get $tiny) (f64.const 2))) (i64.const 0)))')}
   ${on('{', `(return (i64.const ${(32n << 32n) | BigInt(MOVE.length)}))`)}
   (global.set $count (i32.add (global.get $count) (i32.const 1)))
   (global.get $count)`,
  `1 ${PROBE_MEMORY_BYTES >> 16}`,
).code;
