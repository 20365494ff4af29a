// Wasm modules from default builds of real toolchains.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { build, intentsOf, run, runAll } from '../support/building.mjs';
import { assemble, inRepo } from '../support/programs.mjs';
import { loaded, wasm } from '../support/sandbox.mjs';
import { tempDir } from '../support/servers.mjs';

const artifact = (code) => ({ runtime: 'wasm', code });
const compiled = (name) => artifact(readFileSync(inRepo(`target/policies/planner-${name}.wasm`)));

function assemblyScript() {
  const out = join(tempDir(), 'planner.wasm');
  const asc = inRepo('node_modules/assemblyscript/bin/asc.js');
  execFileSync(process.execPath, [asc, inRepo('tests/cases/stock/planner.ts'), '-o', out]);
  return artifact(readFileSync(out));
}

const CPP = { logs: ['seen 3, mean 1.5', 'café'], failure: { stack: /^give_up\(\)$/m } };
const STOCK = {
  'a C++ reactor': { ...CPP, policy: compiled('reactor') },
  'C++ without an entry': { ...CPP, policy: compiled('no-entry') },
  'C++ after wasm-opt': { ...CPP, policy: compiled('optimised'), failure: { stack: /./ } },
  AssemblyScript: {
    policy: assemblyScript(),
    logs: ['seen 3 -1.050', 'café €😀'],
    failure: { log: /^no plan \(.*planner\.ts:13:\d+\)$/ },
  },
  Rust: {
    policy: compiled('rust'),
    logs: [],
    failure: { stack: /^planner::give_up$/m },
    hasNoRandom: true,
  },
};

for (const [name, { policy, logs, failure, hasNoRandom }] of Object.entries(STOCK)) {
  test(`${name} keeps its state, logs, has no clock or file, and says where it failed`, async () => {
    assert.notEqual((await run(policy, 1, { isBuilt: true })).error, undefined);
    const [first, second, failed] = await runAll(policy, [1, 2, 'fail']);
    assert.deepEqual(
      [first.intents.slice(0, 3), second.intents.slice(0, 3), second.logs],
      [[2, 0, 0], [3, 0, 0], logs],
    );
    assert.equal(failed.error.code, 'threw');
    if (failure.stack) assert.match(failed.error.stack.join('\n'), failure.stack);
    if (failure.log) assert.match(failed.logs[0], failure.log);
    const { code } = await build(policy);
    assert.deepEqual((await build(artifact(code))).code, code);
  });
  if (hasNoRandom) continue;
  test(`${name} gets its random numbers from the seed, also after a restore`, async (context) => {
    const random = async (seed) => (await intentsOf(policy, 1, { seed, fuel: 1e8 }))[3];
    assert.notEqual(await random(1), await random(2));
    const route = await loaded(context, 'C', artifact((await build(policy)).code));
    const [before, { value }] = [await route.snapshot(), await route.call('1')];
    await route.restore(before);
    assert.deepEqual((await route.call('1')).value.intents, value.intents);
  });
}

test('a module that keeps the ABI stays as it is', async () => {
  const { code } = wasm('', '(i32.const 1)');
  assert.deepEqual((await build(artifact(code))).code, code);
});

test("a memory grows to the game's limit and no further", async () => {
  const growth =
    '(loop (br_if 0 (i32.ne (memory.grow (i32.const 1)) (i32.const -1)))) (memory.size)';
  const limits = { memoryBytes: 2 << 20 };
  for (const pages of ['1', '1 65536'])
    assert.deepEqual(
      await intentsOf(wasm('(table 1 funcref)', growth, pages), 0, { limits }),
      [32],
    );
  const { error } = await build(wasm('', growth, '40'), { limits });
  assert.equal(error.code, 'memory_limit');
  assert.match(error.message, /starts with 2621440 bytes of memory/);
  assert.equal((await intentsOf(compiled('reactor'), 1, { limits }))[0], 2);
});

test('externref works, since it can only be null', async () => {
  const fields = '(table $held 2 externref) (global $last (mut externref) (ref.null extern))';
  const body =
    '(table.set $held (i32.const 1) (global.get $last)) (ref.is_null (table.get $held (i32.const 1)))';
  assert.deepEqual(await intentsOf(wasm(fields, body), 0), [1]);
});

test('what cannot work is refused with every reason at once', async () => {
  const { error } = await build(
    artifact(
      assemble(`(module
        (import "wasi_snapshot_preview1" "fd_close" (func (param i32) (result i32)))
        (import "env" "fetch" (func)) (import "wbg" "now" (func))
        (memory (export "memory") 1 2 shared) (tag $oops)
        (func (export "think") (throw $oops)))`),
    ),
  );
  assert.equal(error.code, 'imports_not_allowed');
  for (const reason of [
    /found env\.fetch, wbg\.now;/,
    /exceptions, whose heap/,
    /threads/,
    /export alloc/,
    /export think/,
  ])
    assert.match(error.message, reason);
  assert.doesNotMatch(error.message, /fd_close|externref/);
});

test('a failed load says what the module logged last', async () => {
  const fields =
    '(data (i32.const 200) "no map") (func (export "init") (param i32 i32) (call $log (i32.const 200) (i32.const 6)) unreachable)';
  const { error } = await run(wasm(fields, '(i32.const 0)'));
  assert.equal(error.message, 'RuntimeError: unreachable; it last logged: no map');
});
