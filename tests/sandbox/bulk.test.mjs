// Long fills and copies run in pieces, so that a budget can stop them. They must still mean the same.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ROOMY } from '../support/limits.mjs';
import { js, loaded, play, wasm } from '../support/sandbox.mjs';

const SIZE = 32 << 16;
const PIECE = 256 << 10;
const number = (value) => `(i32.add (local.get $input) (i32.const ${value}))`;
const SCRAMBLE = `(start $scramble) (func $scramble (local $at i32)
  (loop (i32.store (local.get $at) (i32.mul (local.get $at) (i32.const 0x9e3779b1)))
    (br_if 0 (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 4))) (i32.const ${SIZE})))))`;
const SUM = `(local.set $at (i32.const 128))
  (loop (local.set $n (i32.add (i32.mul (local.get $n) (i32.const 31)) (i32.load (local.get $at))))
    (br_if 0 (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 4))) (i32.const ${SIZE})))) (local.get $n)`;

/** The same two calls in V8. */
function unsplit({ code }) {
  const { memory, think } = new WebAssembly.Instance(new WebAssembly.Module(code), {
    env: { log() {} },
  }).exports;
  return [0, 1].map((input) => {
    new Uint8Array(memory.buffer)[64] = 48 + input;
    try {
      const reply = think(64, 1);
      return JSON.parse(
        Buffer.from(memory.buffer, Number(reply >> 32n), Number(reply & 0xffffffffn)).toString(),
      );
    } catch {
      return 'threw';
    }
  });
}

for (const operation of ['fill', 'copy']) {
  test(`memory.${operation} gives what V8 does, and writes nothing when it is out of bounds`, async (context) => {
    for (const operands of [
      [200, 203, 3 * PIECE + 5],
      [203, 200, 3 * PIECE + 5],
      [200, PIECE + 300, 2 * PIECE],
      [PIECE + 300, 200, 2 * PIECE],
      [300, 200, PIECE],
      [300, 200, PIECE + 1],
      [200, 201, 0],
      [SIZE - 2 * PIECE, 200, 2 * PIECE],
      [SIZE - 2 * PIECE + 1, 200, 2 * PIECE],
      [200, SIZE - 2 * PIECE + 1, 2 * PIECE],
      [PIECE, PIECE, -PIECE],
      [PIECE, 200, -5],
      [-PIECE, 200, 2 * PIECE],
    ]) {
      const policy = wasm(
        SCRAMBLE,
        `(if (i32.eqz (local.get $input)) (then (memory.${operation} ${operands.map(number).join(' ')}))) ${SUM}`,
        '32 32',
      );
      const results = await play(await loaded(context, 'Node callSync', policy), [0, 1]);
      assert.deepEqual(
        results.map(({ intents, error }) => intents ?? error.code),
        unsplit(policy),
        `${operands}`,
      );
    }
  });
}

test('one fill of a gigabyte is stopped long before its end', async (context) => {
  const limits = { ...ROOMY, msPerCall: 5, memoryBytes: 1 << 30 };
  for (const policy of [
    wasm(
      '',
      '(memory.fill (i32.const 0) (i32.const 1) (i32.const 0x40000000)) (i32.const 0)',
      '16384 16384',
    ),
    js('function think() { new Uint8Array(1e9).fill(1); return []; }'),
  ]) {
    const { error, cpuMs } = await (await loaded(context, 'C', { ...policy, limits })).call('0');
    assert.equal(error.code, 'timeout');
    assert.ok(cpuMs < 4 * limits.msPerCall + 100, `${cpuMs} ms`);
  }
});
